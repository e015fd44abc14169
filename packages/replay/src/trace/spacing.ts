import { DAY_MS, readableDuration, SECOND_MS } from '@snug/core/units';
import type { TraceSample } from './trace.ts';

const SHORTEST_STRAY_GAP_MS = 30 * DAY_MS;
const MOST_STRAY_SHARE = 0.01;

/**
 * The few samples, among sorted ones, that lie further from the rest than the rest is long, as a time that was cut
 * short does. One of them at the start would use up the whole warm-up.
 */
export function straysOf(samples: readonly TraceSample[]): Set<TraceSample> {
  const timeAt = (index: number): number => samples.at(index)?.timeMs ?? 0;
  const most = Math.floor(samples.length * MOST_STRAY_SHARE);
  const longestGapMs = Math.max(SHORTEST_STRAY_GAP_MS, timeAt(-1 - most) - timeAt(most));
  let [before, after] = [0, 0];
  for (let count = 1; count <= most; count++) {
    if (timeAt(count) - timeAt(count - 1) > longestGapMs) before = count;
    if (timeAt(-count) - timeAt(-count - 1) > longestGapMs) after = count;
  }
  return new Set([...samples.slice(0, before), ...samples.slice(samples.length - after)]);
}

/** Doubts the unit of times whose usual step no monitoring has. */
export function stepWarning(samples: readonly TraceSample[]): string | undefined {
  const stepsMs = Float64Array.from(
    samples.slice(1),
    ({ timeMs }, index) => timeMs - (samples[index]?.timeMs ?? 0),
  );
  const usualMs = stepsMs.sort()[Math.floor(stepsMs.length / 2)];
  if (usualMs === undefined || usualMs === DAY_MS) return undefined;
  if (usualMs >= SECOND_MS / 2 && usualMs <= DAY_MS / 2) return undefined;
  return `the samples are ${readableDuration(usualMs)} apart: if that is wrong, name the column for its unit, like time_s or time_ms`;
}
