import { flag } from '../syntax/index.ts';
import { UPDATER_FLAGS } from './updater.ts';

const FRACTION = { min: 0, max: 1 };
const COUNT = { min: 0 };

export const SCALE_DOWN_FLAGS = {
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
    'How long a node is left alone after its removal failed; longer when drains keep evicting pods in vain',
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
