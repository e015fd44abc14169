import { EXPANDERS, type Expander, type Range } from '@snug/core/node-groups';
import { flag, flagType } from '../syntax/index.ts';
import { addressFlag, LEADER_FLAGS, leaseNameFlag, ROLE_FLAGS } from './role.ts';
import { UPDATER_FLAGS } from './updater.ts';

const FRACTION = { min: 0, max: 1 };
const COUNT = { min: 0 };

const range = flagType<Range>('min:max', (text) => {
  const [, min, max] = /^\s*(\d+)\s*:\s*(\d+)\s*$/.exec(text) ?? [];
  if (!max || Number(min) > Number(max))
    throw new RangeError('write two whole numbers, the smaller first: 0:64');
  return { min: Number(min), max: Number(max) };
});

const expanders = flagType<Expander[]>('list', (text) =>
  text.split(',').map((name) => {
    const expander = EXPANDERS.find((known) => known === name.trim().toLowerCase());
    if (!expander) throw new RangeError(`choose from ${EXPANDERS.join(', ')}`);
    return expander;
  }),
);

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
    COUNT,
  ),
};

const SCALE_UP_FLAGS = {
  'new-pod-scale-up-delay': flag.duration('0s', 'How old a pod must be before a node is added for it', COUNT),
  'expendable-pods-priority-cutoff': flag.int(-10, 'Pods of a lower priority get no new node, and keep none'),
  expander: expanders(
    'least-waste',
    `How to choose between groups; each breaks the ties of the last: ${EXPANDERS.join(', ')}`,
  ),
  'max-nodes-total': flag.int(0, 'The most nodes in the cluster; 0 is no limit', COUNT),
  'cores-total': range('0:320000', "The least and most of the cluster's allocatable CPUs"),
  'memory-total': range('0:6400000', "The least and most of the cluster's allocatable memory, in GiB"),
  'max-nodes-per-scaleup': flag.int(1000, 'The most nodes added to one group at once', COUNT),
  'enforce-node-group-min-size': flag.bool(
    false,
    'Grow a group that is below its minimum, pending pods or not',
  ),
  'force-ds': flag.bool(
    false,
    "Expect on a new node every DaemonSet that accepts it, even if the group's nodes lack it",
  ),
  'startup-taint': flag.repeated('A taint that a node has only until it is fit for pods'),
  'ignore-taint': flag.repeated('The older name of --startup-taint'),
  'status-taint': flag.repeated("A taint that tells of one node's state, and that new nodes will not have"),
  'max-node-provision-time': flag.duration(
    '15m',
    'How long a node may take to arrive before it is given up',
    COUNT,
  ),
  'initial-node-group-backoff-duration': flag.duration(
    '5m',
    'How long a group is left alone after it failed to grow',
    COUNT,
  ),
  'max-node-group-backoff-duration': flag.duration('30m', 'The most that this doubles to', COUNT),
  'node-group-backoff-reset-timeout': flag.duration(
    '3h',
    'The time without a failure after which it starts over',
    COUNT,
  ),
  'max-total-unready-percentage': flag.float(
    45,
    'Scaling pauses when more of the nodes than this are unready',
    { min: 0, max: 100 },
  ),
  'ok-total-unready-count': flag.int(3, 'This many unready nodes never pause it', COUNT),
};

const SCALE_DOWN_FLAGS = {
  'scale-down-enabled': flag.bool(true, 'Remove unneeded nodes'),
  'scale-down-unready-enabled': flag.bool(true, 'Remove unneeded nodes that are unready, too'),
  'scale-down-utilization-threshold': flag.float(
    0.5,
    'A node with more than this share of its CPU or memory requested stays',
    FRACTION,
  ),
  'scale-down-gpu-utilization-threshold': flag.float(0.5, 'The same for a GPU node, of its GPUs', FRACTION),
  'ignore-daemonsets-utilization': flag.bool(false, "Leave daemon pods out of a node's utilisation"),
  'ignore-mirror-pods-utilization': flag.bool(false, "Leave static pods out of a node's utilisation"),
  'scale-down-unneeded-time': flag.duration('10m', 'How long a node must be unneeded before it goes', COUNT),
  'scale-down-unready-time': flag.duration('20m', 'The same for an unready node', COUNT),
  'unremovable-node-recheck-timeout': flag.duration(
    '5m',
    'How long a node is left alone after its removal failed',
    COUNT,
  ),
  'scale-down-delay-after-add': flag.duration('10m', 'No removal starts this soon after a scale-up', COUNT),
  'scale-down-delay-after-delete': flag.duration('0s', 'No removal starts this soon after the last', COUNT),
  'scale-down-delay-after-failure': flag.duration(
    '3m',
    'No removal starts this soon after one failed',
    COUNT,
  ),
  'scale-down-delay-type-local': flag.bool(false, 'Those three delays hold only the group concerned'),
  'max-scale-down-parallelism': flag.int(10, 'The most nodes being removed at once', { min: 1 }),
  'max-empty-bulk-delete': flag.int(
    0,
    'The older name of --max-scale-down-parallelism; it wins when set',
    COUNT,
  ),
  'max-drain-parallelism': flag.int(1, 'How many of those may have pods to evict', COUNT),
  'node-delete-delay-after-taint': flag.duration(
    '5s',
    'The pause between tainting a node and draining it',
    COUNT,
  ),
  'max-pod-eviction-time': flag.duration('2m', 'How long a drain may be stuck before it is given up', COUNT),
  'max-graceful-termination-sec': flag.int(600, 'The longest grace period of an evicted pod', { min: 1 }),
  'daemonset-eviction-for-occupied-nodes': flag.bool(true, 'Evict the daemon pods of a drained node, last'),
  'daemonset-eviction-for-empty-nodes': flag.bool(false, 'Evict the daemon pods of an otherwise empty node'),
  'skip-nodes-with-system-pods': flag.bool(
    true,
    'A kube-system pod without a disruption budget keeps its node',
  ),
  'blocking-system-pod-distruption-timeout': flag.duration(
    '1h',
    'The age at which such a pod no longer does',
    COUNT,
  ),
  'skip-nodes-with-local-storage': flag.bool(
    true,
    'A pod with a hostPath or on-disk emptyDir volume keeps its node',
  ),
  'skip-nodes-with-custom-controller-pods': flag.bool(true, 'A pod of a custom controller keeps its node'),
  'min-replica-count': flag.int(
    0,
    'A pod of a ReplicaSet with fewer replicas than this keeps its node',
    COUNT,
  ),
  'eviction-tolerance': UPDATER_FLAGS['eviction-tolerance'],
  'max-pending-replacements': flag.int(
    50,
    "How many evicted pods may await a Ready replacement, the updater's included. The updater's own value wins",
    COUNT,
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
