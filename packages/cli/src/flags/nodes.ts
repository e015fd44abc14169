import { flag } from '../syntax/index.ts';
import { SCALE_DOWN_FLAGS } from './nodes-scale-down.ts';
import { SCALE_UP_FLAGS } from './nodes-scale-up.ts';
import { addressFlag, LEADER_FLAGS, leaseNameFlag, ROLE_FLAGS } from './role.ts';

const PROVIDER_FLAGS = {
  'cloud-provider': flag.choice(['', 'kwok', 'clusterapi', 'magnum'], '', 'Who makes the nodes; required'),
  'cloud-config': flag.string(
    '',
    "Cluster API: the management cluster's kubeconfig. Magnum: the cloud config",
  ),
  'clusterapi-cloud-config-authoritative': flag.bool(
    false,
    'Without --cloud-config, the management cluster is the one that this pod runs in, and not that of --kubeconfig',
  ),
  'cluster-name': flag.string('', "Magnum: the cluster's name or UUID"),
  nodes: flag.repeated('Magnum: a group to scale, as <min>:<max>:<name>'),
  'node-group-auto-discovery': flag.repeated(
    'Which groups to scale: clusterapi:namespace=N,clusterName=C,<label>=<value>, or magnum:role=worker,batch',
  ),
  'provider-confirm-time': flag.duration(
    '30s',
    'How long a resize may take to show at the provider. A removal in doubt keeps its node drained for twice this',
    { min: 0 },
  ),
};

const INERT_FLAGS = {
  'balance-similar-node-groups': flag.bool(false, 'Split a scale-up between like groups', {
    inert: 'Groups are not balanced; use topology spread constraints',
  }),
  'cordon-node-before-terminating': flag.bool(false, 'Cordon a node as well as tainting it', {
    inert: 'The taint alone keeps pods off, and can be told from a cordon by hand after a crash',
  }),
  'write-status-configmap': flag.bool(false, 'Keep a status ConfigMap', {
    inert: 'See the events and metrics',
  }),
};

const { 'vpa-object-namespace': onlyNamespace, 'ignored-vpa-object-namespaces': ignoredNamespaces } =
  ROLE_FLAGS;
const WHOLE_CLUSTER = { inert: 'Nodes are shared by all namespaces' };

export const NODES_FLAGS = {
  ...PROVIDER_FLAGS,
  'dry-run': flag.bool(
    false,
    'Log what would be done, and change nothing; also beside another node autoscaler',
  ),
  'scan-interval': flag.duration(
    '10s',
    'The time between scans. A new pending pod or an order starts one early',
    { min: 100 },
  ),
  namespace: flag.string(
    '',
    "Where the cluster autoscaler's ConfigMaps are; by default POD_NAMESPACE, then NAMESPACE",
  ),
  ...SCALE_UP_FLAGS,
  ...SCALE_DOWN_FLAGS,
  ...INERT_FLAGS,
  address: addressFlag(8945),
  ...LEADER_FLAGS,
  'leader-elect-resource-name': leaseNameFlag('snug-nodes'),
  ...ROLE_FLAGS,
  'vpa-object-namespace': { ...onlyNamespace, ...WHOLE_CLUSTER },
  'ignored-vpa-object-namespaces': { ...ignoredNamespaces, ...WHOLE_CLUSTER },
};
