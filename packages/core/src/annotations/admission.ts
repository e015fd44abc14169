import type { AnnotationTable } from './annotation-info.ts';

export const ADMISSION_ANNOTATIONS = {
  maxLimits: {
    key: 'snug.vpa/max-limits',
    on: 'VPA',
    writtenBy: 'user',
    example: 'cpu=2, memory=4Gi, proxy.memory=512Mi',
    meaning:
      'Caps the limits that grow in proportion to requests, for every container or for a named one. It adds no limit to a container that has none.',
  },
  ignoreHpa: {
    key: 'snug.vpa/ignore-hpa',
    on: 'VPA',
    writtenBy: 'user',
    example: 'true',
    meaning: 'Sizes a resource even though a HorizontalPodAutoscaler scales the workload on its utilisation.',
  },
  ignoreNodeSize: {
    key: 'snug.vpa/ignore-node-size',
    on: 'VPA',
    writtenBy: 'user',
    example: 'true',
    meaning: 'Lets pods outgrow every present node, for a node autoscaler that would then add a larger one.',
  },
  sized: {
    key: 'snug.vpa/sized',
    on: 'Pod',
    writtenBy: 'Snug',
    example:
      '{"version":1,"vpa":"web","containers":{"app":{"submitted":{"requests":{"cpu":"100m"}},"written":{"requests":{"cpu":"300m"}}}}}',
    meaning:
      "Each container's CPU and memory as submitted, and what Snug wrote. It tells a webhook that was never reached from a patch that was overwritten.",
  },
  boostSettings: {
    key: 'snug.vpa/boost-settings',
    on: 'Lease',
    writtenBy: 'Snug',
    example: '{"v":1,"isOn":true,"mostMillicores":2000,"holder":"vpa-admission-controller-7d9f"}',
    meaning:
      "On admission's status Lease: whether it boosts new pods, and up to what. The updater, `snug nodes` and `snug explain` foresee replacements by it.",
  },
  canaryAnswered: {
    key: 'snug.vpa/canary-answered',
    on: 'VPA',
    writtenBy: 'Snug',
    example: 'true',
    meaning:
      'Set only on the dry-run canary, and never stored. It tells the webhook from a policy that defaults the mode.',
  },
  canary: {
    key: 'snug.vpa/canary',
    on: 'VPA',
    writtenBy: 'Snug',
    example: 'web@48211',
    meaning:
      'Only on the dry-run VPA that tests the webhook, and so never stored: the VPA and resource version that the webhook must have seen. Further ones follow after commas, as `namespace/name@version`.',
  },
} satisfies AnnotationTable;

/** Upstream's, followed by a container's name. */
export const BOOST_ANNOTATION_PREFIX = 'vpaCpuStartupBoost/';
