// Pods that serve beside a failing one take its load, and must not wait for its repair to get more room.
import { isReady, parseTime, podCondition, type Pod } from '../api/index.ts';
import { MINUTE_MS, SECOND_MS } from '../units/index.ts';
import { raisesRequest } from './changes.ts';
import { resizedAtMs, restartsOnResize } from './resize-state.ts';
import type { Situation } from './snapshot.ts';
import type { Change } from './verdict.ts';

const AFTERMATH_MS = MINUTE_MS;

export function isPlainGrowth(pod: Pod, changes: readonly Change[]): boolean {
  return changes.some(raisesRequest) && !changes.some(tightens) && !restartsOnResize(pod, changes);
}

/** A first limit counts as a lower one. */
export function tightens({ of, from = of === 'limit' ? Infinity : 0, to }: Change): boolean {
  return to < from;
}

/** A runtime may restart a container for any resize, and a sibling would then go down too. */
export function mayBeDownFromResize(pod: Pod, { settings, nowMs }: Situation): boolean {
  const askedMs = isReady(pod) ? undefined : resizedAtMs(pod);
  const downMs = parseTime(podCondition(pod, 'Ready')?.lastTransitionTime);
  if (askedMs === undefined || downMs === undefined) return false;
  // Conditions are dated in whole seconds.
  const followsResize = downMs > askedMs - SECOND_MS && downMs < askedMs + AFTERMATH_MS;
  return followsResize && nowMs < downMs + settings.replacementTimeoutMs;
}
