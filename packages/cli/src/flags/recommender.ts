import { STRATEGY_NAMES } from '@snug/core/adaptive';
import { SECOND_MS } from '@snug/core/units';
import { CADVISOR_SCHEMA } from '@snug/kube/prometheus';
import { flag } from '../syntax/index.ts';
import { ESTIMATION_FLAGS } from './estimation.ts';
import { PARTIAL_ANSWER_FLAGS, PROMETHEUS_ACCESS_FLAGS, usageSchemaFlags } from './prometheus.ts';
import { addressFlag, LEADER_FLAGS, leaseNameFlag, ROLE_FLAGS } from './role.ts';

const HISTORY_FLAGS = {
  storage: flag.string('', 'Where history comes from: prometheus, or checkpoint (also when empty)'),
  'checkpoints-gc-interval': flag.duration(
    '10m',
    'The time between sweeps; a checkpoint that two in a row find unused is deleted',
    { min: SECOND_MS },
  ),
  'checkpoints-timeout': flag.duration('1m', 'The time for checkpoint writes in a pass', {
    inert: 'Checkpoints are written on their own, spread over ten minutes',
  }),
  'min-checkpoints': flag.int(10, 'The fewest checkpoints written in a pass', {
    inert: 'It has no effect upstream either',
  }),
  'prometheus-address': flag.string(
    'http://prometheus.monitoring.svc',
    'The base URL, for --storage=prometheus',
  ),
  ...PROMETHEUS_ACCESS_FLAGS,
  ...PARTIAL_ANSWER_FLAGS,
  'history-length': flag.duration('8d', 'How far back to read from Prometheus', { min: SECOND_MS }),
  'history-resolution': flag.duration(
    '1h',
    'The step of that history: each gives its mean CPU and its highest memory',
    { min: SECOND_MS },
  ),
  ...usageSchemaFlags({
    ...CADVISOR_SCHEMA,
    job: 'kubernetes-cadvisor',
    podLabel: 'pod_name',
    containerLabel: 'name',
  }),
  'metric-for-pod-labels': flag.string(
    'up{job="kubernetes-pods"}',
    "A series that carries pods' labels; needed only for targets of custom kinds",
  ),
  'pod-label-prefix': flag.string('pod_label_', "What marks a pod's labels on that series"),
  'pod-namespace-label': flag.string('kubernetes_namespace', "That series' label for the namespace"),
  'pod-name-label': flag.string('kubernetes_pod_name', "That series' label for the pod"),
};

export const RECOMMENDER_FLAGS = {
  'recommender-name': flag.string(
    'default',
    'Serve the VPAs that name this recommender; default also serves those that name none',
  ),
  'recommender-interval': flag.duration('1m', 'The time between samples of each pod', { min: 100 }),
  'update-worker-count': flag.int(10, 'Statuses and checkpoints that may be written at once', {
    min: 1,
    max: 1000,
  }),
  'memory-saver': flag.bool(false, 'Keep history only for pods that have a VPA', {
    inert: 'Snug always does',
  }),
  strategy: flag.choice(
    STRATEGY_NAMES,
    'classic',
    'How to estimate, for VPAs without the annotation snug.vpa/strategy',
  ),
  ...ESTIMATION_FLAGS,
  'use-external-metrics': flag.bool(
    false,
    'Read usage from external.metrics.k8s.io, in place of metrics.k8s.io',
  ),
  'external-metrics-cpu-metric': flag.string(
    '',
    'The external metric for CPU, in cores; --container-name-label names its label for the container',
  ),
  'external-metrics-memory-metric': flag.string('', 'The external metric for memory, in bytes'),
  ...HISTORY_FLAGS,
  sharding: flag.bool(
    false,
    'Split the namespaces among up to 16 replicas, in place of electing a leader; the --leader-elect-* flags time and name the Leases',
  ),
  ...LEADER_FLAGS,
  'leader-elect-resource-name': leaseNameFlag('vpa-recommender-lease'),
  address: addressFlag(8942),
  ...ROLE_FLAGS,
  // Only a start comes near this rate, when every VPA needs its status at once.
  'kube-api-qps': { ...ROLE_FLAGS['kube-api-qps'], defaultText: '200' },
  'kube-api-burst': { ...ROLE_FLAGS['kube-api-burst'], defaultText: '400' },
};
