import { DAY_MS, MINUTE_MS, readableDuration } from '@snug/core/units';
import type { TraceSample } from '../trace/index.ts';
import { minutesRun, stepsMs } from './steps.ts';

// Office hours still cover a third.
const LEAST_SHARE_OF_WARM_UP = 0.25;
const LEAST_COARSE_STEP_MS = 15 * MINUTE_MS;

/** Says where a series is too short, too coarse, or too sparse at its start, for its scores to mean much. */
export function coverageWarnings(samples: readonly TraceSample[], warmUpMs: number): string[] {
  const startMs = (samples[0]?.timeMs ?? 0) + warmUpMs;
  const scoredMs = (samples.at(-1)?.timeMs ?? 0) - startMs;
  if (scoredMs <= 0)
    return [`not scored, as it ends within the warm-up of ${readableDuration(warmUpMs)}; see --warm-up`];

  const steps = stepsMs(samples);
  const runsMs = minutesRun(samples, steps).map((minutes) => minutes * MINUTE_MS);
  const learntMs = samples.reduce(
    (sumMs, { timeMs }, index) => sumMs + (timeMs < startMs ? (runsMs[index] ?? 0) : 0),
    0,
  );
  const warnings: string[] = [];
  if (learntMs < LEAST_SHARE_OF_WARM_UP * warmUpMs)
    warnings.push(
      `samples cover only ${readableDuration(learntMs)} of the warm-up, so the scores include the time of learning`,
    );
  if (scoredMs + (steps.at(-1) ?? 0) < DAY_MS)
    warnings.push(`only ${readableDuration(scoredMs)} is scored, which is too little for figures by the day`);
  const usualStepMs = steps.toSorted((a, b) => a - b)[Math.floor(steps.length / 2)] ?? 0;
  if (usualStepMs >= LEAST_COARSE_STEP_MS)
    warnings.push(
      `a step of ${readableDuration(usualStepMs)} hides peaks, and lets adaptive react later than it would live; use 5m or less`,
    );
  return warnings;
}
