import type { UsageSample } from '@snug/core/estimation';
import { MINUTE_MS, readableDuration } from '@snug/core/units';
import type { ContainerUsageHistory, TimeRange } from '@snug/kube/prometheus';
import type { Trace, TraceSample } from './trace/index.ts';

interface Step {
  cpu?: number;
  meanCpu: number;
  memory?: number;
  meanMemory: number;
  minutes?: number;
}

// Starts and ends of containers leave a few steps with one sample, which gives no rate.
const MOST_SHARE_WITHOUT_CPU = 0.25;
const LEAST_SHARE_COVERED = 0.9;
const UNEVEN_FROM = 1.5;
export const COARSER_STEP = 'raise --history-resolution to twice the scrape interval or more';

/** One series for each container: at each step, the highest usage among the replicas. */
export function historyTraces(histories: ContainerUsageHistory[], source: string, range: TimeRange): Trace[] {
  const byContainer = new Map<string, Map<number, UsageSample[]>>();
  for (const { container, samples } of histories) {
    const byTime = byContainer.get(container) ?? new Map<number, UsageSample[]>();
    byContainer.set(container, byTime);
    for (const sample of samples) {
      if (!byTime.get(sample.timeMs)?.push(sample)) byTime.set(sample.timeMs, [sample]);
    }
  }
  return [...byContainer].flatMap(([name, byTime]) => {
    const steps = [...byTime]
      .map(([timeMs, replicas]) => [timeMs, stepOf(replicas, range.stepMs)] as const)
      .filter(([, { memory }]) => memory !== undefined)
      .toSorted(([a], [b]) => a - b);
    const withCpu = steps.filter(([, { cpu }]) => cpu !== undefined);
    let lastCpu = withCpu[0]?.[1].cpu;
    if (lastCpu === undefined) return [];
    // A container that was killed after one scrape has the peak that matters most, and no CPU rate.
    const samples = steps.map(([timeMs, { cpu, memory = 0, minutes }]): TraceSample => {
      lastCpu = cpu ?? lastCpu ?? 0;
      return { timeMs, cpuCores: lastCpu / 1000, memoryBytes: memory, minutes };
    });
    const warnings = [
      ...warningsOf(samples, steps.length - withCpu.length, range),
      ...unevenReplicas(withCpu.map(([, step]) => step)),
    ];
    const containersInPod = [...byContainer.values()].filter((other) => runsBeside(other, samples)).length;
    return [{ name, source, samples, containersInPod, warnings }];
  });
}

/** A replica that ran for part of the step counts for that part, or a start-up's burst would fill all of it. */
function stepOf(replicas: readonly UsageSample[], stepMs: number): Step {
  const rated = replicas.filter(({ cpu }) => cpu !== undefined);
  const stepMinutes = stepMs / MINUTE_MS;
  const runs = (rated.length > 0 ? rated : replicas).map(({ minutes }) => minutes ?? stepMinutes);
  const longest = highestOf(runs) ?? 0;
  const shareOf = ({ minutes = stepMinutes }: UsageSample): number => (longest > 0 ? minutes / longest : 1);
  const spread = rated.map((replica) => (replica.cpu ?? 0) * shareOf(replica));
  const peaks = replicas.flatMap(({ memory }) => memory ?? []);
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  return {
    cpu: highestOf(spread),
    meanCpu: sum(spread) / sum(rated.map(shareOf)),
    memory: highestOf(peaks),
    meanMemory: sum(peaks) / peaks.length,
    // Short runs, as of a CronJob, are taken to follow one another.
    minutes: Math.min(stepMinutes, sum(runs)),
  };
}

/** An init container, or a container's former name, is there for few of the steps. */
function runsBeside(other: ReadonlyMap<number, unknown>, samples: readonly TraceSample[]): boolean {
  return samples.filter(({ timeMs }) => other.has(timeMs)).length > samples.length / 2;
}

function unevenReplicas(steps: readonly Step[]): string[] {
  const total = (field: keyof Step): number => steps.reduce((sum, step) => sum + (step[field] ?? 0), 0);
  const excesses = Object.entries({
    CPU: total('cpu') / total('meanCpu'),
    memory: total('memory') / total('meanMemory'),
  })
    .filter(([, ratio]) => ratio > UNEVEN_FROM)
    .map(([resource, ratio]) => `${ratio.toFixed(1)} times the mean ${resource}`);
  if (excesses.length === 0) return [];
  return [
    `the busiest replica, which is replayed, uses ${excesses.join(' and ')}. A cluster sizes for all replicas, so classic would reserve less than shown, and may beat adaptive`,
  ];
}

function highestOf(values: readonly (number | undefined)[]): number | undefined {
  return values.reduce((most, value) => (value === undefined ? most : Math.max(value, most ?? 0)), undefined);
}

function warningsOf(
  samples: TraceSample[],
  withoutCpu: number,
  { startMs, endMs, stepMs }: TimeRange,
): string[] {
  const [firstMs = 0, lastMs = 0] = [samples[0]?.timeMs, samples.at(-1)?.timeMs];
  const warnings: string[] = [];
  if (lastMs - firstMs + stepMs < LEAST_SHARE_COVERED * (endMs - startMs)) {
    const [from, to] = [firstMs, lastMs].map((timeMs) => `${new Date(timeMs).toISOString().slice(0, 16)}Z`);
    warnings.push(
      `of the last ${readableDuration(endMs - startMs)}, there is history only from ${from} to ${to}`,
    );
  }
  if (withoutCpu > MOST_SHARE_WITHOUT_CPU * samples.length)
    warnings.push(
      `${withoutCpu} of ${samples.length} steps have no CPU rate and repeat the one before: ${COARSER_STEP}`,
    );
  return warnings;
}
