import type { AnnotationTable } from './annotation-info.ts';

export const ENROLMENT_ANNOTATIONS = {
  enroll: {
    key: 'snug.vpa/enroll',
    on: 'Namespace',
    isLabel: true,
    writtenBy: 'user',
    example: 'true',
    meaning:
      'The recommender gives each workload here that has no VPA one in mode Off. `snug enroll` sets it.',
  },
  enrolled: {
    key: 'snug.vpa/enrolled',
    on: 'VPA',
    isLabel: true,
    writtenBy: 'Snug',
    example: 'true',
    meaning: 'Enrolment made this VPA, so `snug enroll --undo` deletes it while it is in mode Off.',
  },
} satisfies AnnotationTable;
