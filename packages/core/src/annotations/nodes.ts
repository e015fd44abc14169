import type { AnnotationTable } from './annotation-info.ts';

const AUTOSCALER = 'cluster-autoscaler.kubernetes.io';

export const NODES_ANNOTATIONS = {
  scaleDownDisabled: {
    key: `${AUTOSCALER}/scale-down-disabled`,
    on: 'Node',
    writtenBy: 'user',
    example: 'true',
    meaning: '`snug nodes` never removes this node.',
  },
  safeToEvict: {
    key: `${AUTOSCALER}/safe-to-evict`,
    on: 'Pod',
    writtenBy: 'user',
    example: 'false',
    meaning: '`false` keeps the node of this pod. `true` lets it go although the pod would block that.',
  },
  safeLocalVolumes: {
    key: `${AUTOSCALER}/safe-to-evict-local-volumes`,
    on: 'Pod',
    writtenBy: 'user',
    example: 'cache,scratch',
    meaning: 'The hostPath and emptyDir volumes whose loss is no reason to keep a node.',
  },
  daemonPod: {
    key: `${AUTOSCALER}/daemonset-pod`,
    on: 'Pod',
    writtenBy: 'user',
    example: 'true',
    meaning:
      'Counts the pod as a daemon: it needs no new home, and is expected on every new node of its group.',
  },
  daemonEviction: {
    key: `${AUTOSCALER}/enable-ds-eviction`,
    on: 'Pod',
    writtenBy: 'user',
    example: 'false',
    meaning: 'Whether this daemon pod is evicted before its node is removed, whatever the flags say.',
  },
  scaleUpDelay: {
    key: `${AUTOSCALER}/pod-scale-up-delay`,
    on: 'Pod',
    writtenBy: 'user',
    example: '2m',
    meaning: 'How old this pod must be before a node is added for it.',
  },
  reservedFor: {
    key: 'snug.vpa/reserved-for',
    on: 'Node',
    writtenBy: 'Snug',
    example: 'shop/web-5d4f7-x2x9k',
    meaning: 'The pod whose replacement this node is kept for. It is not removed until that pod has moved.',
  },
  tainted: {
    key: 'snug.vpa/tainted',
    on: 'Node',
    writtenBy: 'Snug',
    example: '2027-01-04T08:00:00Z',
    meaning:
      "When Snug set the node's scale-down taint. If the node's group is gone, it takes that off an hour later.",
  },
  removal: {
    key: 'snug.vpa/removal',
    on: 'Node',
    writtenBy: 'Snug',
    example: '{"v":1,"stage":"accepted","toSize":2,"atMs":1767225600000,"wasDrained":true}',
    meaning:
      'Set on a drained node before the provider is asked to remove it, so that a restart can carry on.',
  },
} satisfies AnnotationTable;
