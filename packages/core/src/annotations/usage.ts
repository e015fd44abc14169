import type { AnnotationTable } from './annotation-info.ts';

export const USAGE_ANNOTATIONS = {
  cpu: {
    key: 'kwok.x-k8s.io/usage-cpu',
    on: 'Pod',
    writtenBy: 'user',
    example: '800m',
    meaning: "Each container's simulated CPU usage. Counts on kwok nodes only.",
  },
  memory: {
    key: 'kwok.x-k8s.io/usage-memory',
    on: 'Pod',
    writtenBy: 'user',
    example: '380Mi',
    meaning: "Each container's simulated memory usage. Counts on kwok nodes only.",
  },
  note: {
    key: 'snug.vpa/inherited-usage',
    on: 'VPA',
    writtenBy: 'Snug',
    example: '{"version":1,"cpu":{"template":null,"pod":"800m"}}',
    meaning:
      'The patched usage of an evicted pod, which its replacement inherits unless the template has changed.',
  },
} satisfies AnnotationTable;
