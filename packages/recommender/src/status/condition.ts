import type { Condition } from '@snug/core/api';
import type { RecommenderReason } from '@snug/core/reasons';

/** The recommender's own. It keeps every other type, the updater's included. */
export const CONDITION_TYPES = [
  'ConfigDeprecated',
  'ConfigIgnored',
  'ConfigUnsupported',
  'FetchingHistory',
  'LowConfidence',
  'NoPodsMatched',
  'OutOfMemory',
  'RecommendationProvided',
  'UsageUnavailable',
] as const;

export type ConditionType = (typeof CONDITION_TYPES)[number];

export function condition(
  type: ConditionType,
  isTrue: boolean,
  reason?: RecommenderReason,
  message?: string,
): Condition {
  return { type, status: isTrue ? 'True' : 'False', reason, message };
}
