import { MINUTE_MS } from '@snug/core/units';
import type { TraceSample } from '../trace/index.ts';

const RECENT_INTERVALS = 11;
const OPENING_INTERVALS = 6;

/** The time that each sample stands for: that since the one before, but after a gap only the usual step before it. */
export function stepsMs(samples: readonly TraceSample[]): number[] {
  const intervals = samples.slice(1).map(({ timeMs }, index) => timeMs - (samples[index]?.timeMs ?? 0));
  const usualAt = (index: number): number => {
    // Later times must not change a decision. Only the opening tells the step that the series starts with.
    const end = Math.max(index + 1, OPENING_INTERVALS);
    const near = intervals.slice(Math.max(0, end - RECENT_INTERVALS), end);
    return near.sort((a, b) => a - b)[Math.floor((near.length - 1) / 2)] ?? MINUTE_MS;
  };
  let stepMs = usualAt(0);
  return samples.map((_, index) => {
    const intervalMs = intervals[index - 1] ?? stepMs;
    return (stepMs = intervalMs <= stepMs ? intervalMs : Math.min(intervalMs, usualAt(index - 1)));
  });
}

/** How long the container ran for each sample: its whole step, unless the source knows better. */
export function minutesRun(samples: readonly TraceSample[], steps = stepsMs(samples)): number[] {
  return steps.map((stepMs, index) => samples[index]?.minutes ?? stepMs / MINUTE_MS);
}
