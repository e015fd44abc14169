import type { Condition } from '@snug/core/api';
import { MINUTE_MS, SECOND_MS } from '@snug/core/units';
import { UPDATER_CONDITION_TYPES } from '@snug/core/updates';

const NEWS_MS = 500;
const LONGEST_QUIET_MS = 30 * SECOND_MS;
const QUIET_MS_PER_VPA = 30;

/**
 * How long a change to the updater's conditions waits to be written; undefined when there is none.
 * Waiting lets a passing state cost no write, and lets the recommender's first writes go first.
 */
export function statusDelayMs(
  stored: readonly Condition[],
  wanted: readonly Condition[],
  vpaCount: number,
): number | undefined {
  const pairs = UPDATER_CONDITION_TYPES.map((type) => {
    const isOfType = (condition: Condition): boolean => condition.type === type;
    return { type, before: stored.find(isOfType), after: wanted.find(isOfType) };
  });
  const changed = pairs.filter(
    ({ before, after }) => before?.reason !== after?.reason || before?.status !== after?.status,
  );
  const settled = pairs.find(({ type }) => type === 'Settled');
  const quietMs = Math.min(LONGEST_QUIET_MS, NEWS_MS + vpaCount * QUIET_MS_PER_VPA);
  if (changed.length === 0) {
    if (pairs.every(({ before, after }) => before?.message === after?.message)) return undefined;
    if (isProgress(settled?.after)) return Math.max(10 * SECOND_MS, quietMs);
    return settled?.after?.status === 'False' ? 10 * SECOND_MS : 5 * MINUTE_MS;
  }
  if (settled?.after?.reason === 'AwaitingRecommendation') return 10 * SECOND_MS + quietMs;
  const wasBlocked = settled?.before?.status === 'False' && !isProgress(settled.before);
  const isRoutine = isProgress(settled?.after)
    ? !wasBlocked
    : settled?.after?.status === 'True' && settled.before?.status !== 'False';
  return isRoutine ? quietMs : NEWS_MS;
}

function isProgress(settled: Condition | undefined): boolean {
  return settled?.reason === 'Updating' || settled?.reason === 'ClusterBusy';
}
