import { formatTime, type Pod } from '../api/index.ts';
import { overwrittenContainers, readSizingRecord } from '../sizing/index.ts';
import { amountOf } from '../units/index.ts';
import { describeChanges } from './changes.ts';
import { resizedAtMs } from './resize-state.ts';
import type { Situation } from './snapshot.ts';
import type { Change, Obstacle } from './verdict.ts';

/** Our last resize asked for just this, and a webhook or a controller changed it. Asking again at once would never end. */
export function undoneResizeOf(
  pod: Pod,
  changes: readonly Change[],
  { settings, nowMs }: Situation,
): Obstacle | undefined {
  const untilMs = (resizedAtMs(pod) ?? -Infinity) + settings.backOffMs;
  if (nowMs >= untilMs || changes.length === 0 || overwrittenContainers(pod).length === 0) return undefined;
  const noted = readSizingRecord(pod)?.containers;
  const wasAsked = ({ container, resource, of, to }: Change): boolean =>
    amountOf(resource, noted?.get(container)?.written[`${of}s`]?.[resource]) === to;
  if (!changes.every(wasAsked)) return undefined;
  return {
    reason: 'ResizeUndone',
    message: `Something undid the resize of pod ${pod.metadata.name} (${describeChanges(changes)}). The next attempt is at ${formatTime(untilMs)}.`,
    untilMs,
  };
}
