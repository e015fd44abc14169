import type { TraceSample } from './trace.ts';

const LEAST_SAMPLES = 100;
// A counter falls only when its container restarts, and stands still only between scrapes.
const MOST_FALLS_SHARE = 0.01;
const LEAST_RISES_SHARE = 0.5;

/** Doubts CPU that, in sorted samples, goes up nearly all the time. */
export function counterWarning(samples: readonly TraceSample[]): string | undefined {
  let [rises, falls] = [0, 0];
  for (const [index, { cpuCores }] of samples.entries()) {
    const before = samples[index - 1]?.cpuCores ?? cpuCores;
    if (cpuCores > before) rises++;
    else if (cpuCores < before) falls++;
  }
  const { length } = samples;
  if (length < LEAST_SAMPLES || falls > MOST_FALLS_SHARE * length || rises < LEAST_RISES_SHARE * length)
    return undefined;
  return 'CPU hardly ever falls: if it is a counter of CPU time, export its rate, in cores';
}
