import type { AnnotationTable } from './annotation-info.ts';

export const STRATEGY_ANNOTATIONS = {
  strategy: {
    key: 'snug.vpa/strategy',
    on: 'VPA',
    writtenBy: 'user',
    example: 'adaptive',
    meaning:
      "How the recommendation is made: `classic`, which gives upstream's figures, or `adaptive`. It wins over the recommender's `--strategy`.",
  },
  lean: {
    key: 'snug.vpa/lean',
    on: 'VPA',
    writtenBy: 'user',
    example: 'safety',
    meaning: 'Which way the `adaptive` strategy errs: `savings`, `balanced` (the default) or `safety`.',
  },
} satisfies AnnotationTable;
