import type { AnnotationTable } from './annotation-info.ts';

export const UPDATER_ANNOTATIONS = {
  paused: {
    key: 'snug.vpa/paused',
    on: 'VPA',
    writtenBy: 'user',
    example: '2027-01-04T08:00:00Z',
    meaning:
      'Leaves running pods alone: `true` until it is removed, or a time until then. New pods are still sized.',
  },
  learningPeriod: {
    key: 'snug.vpa/learning-period',
    on: 'VPA',
    writtenBy: 'user',
    example: '3d',
    meaning: "Applies no recommendation for this long after the VPA's creation, in real time.",
  },
  changeWindow: {
    key: 'snug.vpa/change-window',
    on: 'VPA',
    writtenBy: 'user',
    example: 'Mon-Fri 22:00-06:00 Europe/Berlin; Sat,Sun',
    meaning: 'Updates running pods only at these times. Days, hours and time zone (UTC) are each optional.',
  },
  oomBypassesWindow: {
    key: 'snug.vpa/oom-bypasses-window',
    on: 'VPA',
    writtenBy: 'user',
    example: 'false',
    meaning: 'With `false`, the cure for an OOM kill waits for the change window too.',
  },
  newPodFirst: {
    key: 'snug.vpa/new-pod-first',
    on: 'VPA',
    writtenBy: 'user',
    example: 'true',
    meaning:
      'Updates a Deployment of one replica by a rolling restart, so that the new pod is Ready before the old one goes.',
  },
  skipUpdates: {
    key: 'snug.vpa/skip-updates',
    on: 'Pod',
    writtenBy: 'user',
    example: 'true',
    meaning:
      'The updater neither evicts nor resizes this pod. Its usage still counts. Only `safe-to-evict` keeps it from a drain.',
  },
  backOff: {
    key: 'snug.vpa/back-off',
    on: 'VPA',
    writtenBy: 'Snug',
    example: '{"v":1,"reason":"PatchOverwritten","failures":1,…}',
    meaning: 'An eviction did not have its effect: why, and when the next may be tried.',
  },
  settings: {
    key: 'snug.vpa/updater-settings',
    on: 'Lease',
    writtenBy: 'Snug',
    example: '{"v":1,"minReplicas":2,…}',
    meaning:
      "The updater's flags, on the Lease `snug-updater-settings`, so that `snug explain` reaches the same verdicts.",
  },
  resizedAt: {
    key: 'snug.vpa/resized-at',
    on: 'Pod',
    writtenBy: 'Snug',
    example: '2027-01-04T08:00:00Z',
    meaning: 'When the latest in-place resize was asked for.',
  },
  resizedGeneration: {
    key: 'snug.vpa/resized-generation',
    on: 'Pod',
    writtenBy: 'Snug',
    example: '2',
    meaning: "The pod's `metadata.generation` after that resize.",
  },
  inPlaceUpdated: {
    key: 'vpaInPlaceUpdated',
    on: 'Pod',
    writtenBy: 'Snug',
    example: 'true',
    meaning: "The pod has been resized in place. Upstream's annotation.",
  },
  restartedAt: {
    key: 'snug.vpa/restarted-at',
    on: 'Workload',
    writtenBy: 'Snug',
    example: '2027-01-04T08:00:00Z',
    meaning: 'Set on the pod template to start the rolling restart of `snug.vpa/new-pod-first`.',
  },
} satisfies AnnotationTable;
