import type { Pod } from '../api/index.ts';
import { describeChanges } from './changes.ts';
import { uidOf } from './pod-state.ts';
import type { Setback, UpdateSnapshot } from './snapshot.ts';
import type { Change } from './verdict.ts';

const MOST_REMEMBERED = 4;

function isRefusedSize({ reason }: Setback): boolean {
  return reason === 'ResizeRefused' || reason === 'SizeDenied';
}

/** The refusal of this very resize, if the API server gave one lately. */
export function refusalOf(
  pod: Pod,
  changes: readonly Change[],
  { memory }: UpdateSnapshot,
): Setback | undefined {
  const latest = memory?.setbacks.get(uidOf(pod));
  if (!latest) return undefined;
  const change = describeChanges(changes);
  return [latest, ...(latest.earlier ?? [])].find((each) => isRefusedSize(each) && each.change === change);
}

/** A refused size outlasts a shorter setback that came after it. */
export function standingSetback(latest: Setback, nowMs: number): Setback | undefined {
  if (nowMs < latest.untilMs) return latest;
  const [refusal, ...earlier] = standingRefusals(latest, nowMs);
  return refusal && { ...refusal, earlier };
}

/** The `earlier` of the setback that follows `last`. */
export function standingRefusals({ earlier = [], ...last }: Setback, nowMs: number): Setback[] {
  return [last, ...earlier]
    .filter((each) => isRefusedSize(each) && nowMs < each.untilMs)
    .slice(0, MOST_REMEMBERED);
}
