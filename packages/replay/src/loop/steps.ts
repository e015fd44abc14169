import { MINUTE_MS } from '@snug/core/units';
import type { TraceSample } from '../trace/index.ts';

const NEIGHBOURS = 5;

/** The time that each sample stands for: that since the one before, but after a gap only the usual step around it. */
export function stepsMs(samples: readonly TraceSample[]): number[] {
  const intervals = samples.slice(1).map(({ timeMs }, index) => timeMs - (samples[index]?.timeMs ?? 0));
  const usualAt = (index: number): number => {
    const near = intervals.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1);
    return near.sort((a, b) => a - b)[Math.floor((near.length - 1) / 2)] ?? MINUTE_MS;
  };
  let stepMs = usualAt(0);
  return samples.map((_, index) => {
    const intervalMs = intervals[index - 1] ?? stepMs;
    return (stepMs = intervalMs <= stepMs ? intervalMs : Math.min(intervalMs, usualAt(index - 1)));
  });
}
