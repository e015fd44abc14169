import { readableDuration } from '@snug/core/units';
import type { ContainerUsageHistory, TimeRange } from '@snug/kube/prometheus';
import type { Trace, TraceSample } from './trace/index.ts';

interface Step {
  cpu?: number;
  memory?: number;
  cpuSum: number;
  cpuCount: number;
}

// Starts and ends of containers leave a few steps with one sample, which gives no rate.
const MOST_SHARE_WITHOUT_CPU = 0.25;
const LEAST_SHARE_COVERED = 0.9;
const UNEVEN_FROM = 1.5;
export const COARSER_STEP = 'raise --history-resolution to twice the scrape interval or more';

/** One series for each container: at each step, the highest usage among the replicas. */
export function historyTraces(histories: ContainerUsageHistory[], source: string, range: TimeRange): Trace[] {
  const byContainer = new Map<string, Map<number, Step>>();
  for (const { container, samples } of histories) {
    const steps = byContainer.get(container) ?? new Map<number, Step>();
    byContainer.set(container, steps);
    for (const { timeMs, cpu, memory } of samples) {
      const step = steps.get(timeMs);
      steps.set(timeMs, {
        cpu: higher(cpu, step?.cpu),
        memory: higher(memory, step?.memory),
        cpuSum: (step?.cpuSum ?? 0) + (cpu ?? 0),
        cpuCount: (step?.cpuCount ?? 0) + (cpu === undefined ? 0 : 1),
      });
    }
  }
  return [...byContainer].flatMap(([name, byTime]) => {
    const steps = [...byTime].filter(([, { memory }]) => memory !== undefined).toSorted(([a], [b]) => a - b);
    const withCpu = steps.filter(([, { cpu }]) => cpu !== undefined);
    let lastCpu = withCpu[0]?.[1].cpu;
    if (lastCpu === undefined) return [];
    // A container that was killed after one scrape has the peak that matters most, and no CPU rate.
    const samples = steps.map(([timeMs, { cpu, memory = 0 }]): TraceSample => {
      lastCpu = cpu ?? lastCpu ?? 0;
      return { timeMs, cpuCores: lastCpu / 1000, memoryBytes: memory };
    });
    const warnings = [
      ...warningsOf(samples, steps.length - withCpu.length, range),
      ...unevenReplicas(withCpu.map(([, step]) => step)),
    ];
    const containersInPod = [...byContainer.values()].filter((other) => runsBeside(other, samples)).length;
    return [{ name, source, samples, containersInPod, warnings }];
  });
}

/** An init container, or a container's former name, is there for few of the steps. */
function runsBeside(other: ReadonlyMap<number, Step>, samples: readonly TraceSample[]): boolean {
  return samples.filter(({ timeMs }) => other.has(timeMs)).length > samples.length / 2;
}

function unevenReplicas(steps: readonly Step[]): string[] {
  let [highest, mean] = [0, 0];
  for (const { cpu = 0, cpuSum, cpuCount } of steps) {
    highest += cpu;
    mean += cpuSum / cpuCount;
  }
  if (highest <= UNEVEN_FROM * mean) return [];
  return [
    `the busiest replica, which is replayed, uses ${(highest / mean).toFixed(1)} times the mean CPU. A cluster sizes for all replicas, so classic would reserve less than shown, and may beat adaptive`,
  ];
}

function higher(one: number | undefined, other: number | undefined): number | undefined {
  return one === undefined ? other : Math.max(one, other ?? 0);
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
