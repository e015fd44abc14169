import { DAY_MS } from '@snug/core/units';
import type { TraceSample } from '../trace/index.ts';
import type { RequestChange } from './closed-loop.ts';

/** Shares run from 0 to 1. The names are those of the JSON report. */
export interface Scores {
  cpu_slack: number;
  cpu_shortfall: number;
  /** The share of CPU demand that lay above the request. */
  cpu_unmet: number;
  cpu_unmet_cores: number;
  cpu_reserved_cores: number;
  memory_slack: number;
  memory_overrun_days: number;
  memory_reserved_bytes: number;
  changes_per_day: number;
  evictions_per_day: number;
}

const SUMMED: readonly string[] = ['cpu_unmet_cores', 'cpu_reserved_cores', 'memory_reserved_bytes'];

class Tally {
  used = 0;
  reserved = 0;
  idle = 0;
  unmet = 0;
  timesShort = 0;

  add(usage: number, request: number, weight: number): void {
    this.used += weight * usage;
    this.reserved += weight * request;
    this.idle += weight * Math.max(0, request - usage);
    this.unmet += weight * Math.max(0, usage - request);
    if (usage > request) this.timesShort += weight;
  }
}

const share = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);

/** Judges each sample against the requests set strictly before it. Undefined when none outlasts the warm-up. */
export function scoreSeries(
  samples: readonly TraceSample[],
  changes: readonly RequestChange[],
  warmUpMs: number,
): Scores | undefined {
  const startMs = (samples[0]?.timeMs ?? 0) + warmUpMs;
  const spanDays = ((samples.at(-1)?.timeMs ?? 0) - startMs) / DAY_MS;
  if (spanDays <= 0) return undefined;
  const [cpu, memory] = [new Tally(), new Tally()];
  const [days, overrunDays] = [new Set<number>(), new Set<number>()];
  let count = 0;
  let next = 0;
  let request: RequestChange | undefined;
  for (const { timeMs, cpuCores, memoryBytes, minutes: weight = 1 } of samples) {
    while ((changes[next]?.timeMs ?? Infinity) < timeMs) request = changes[next++];
    if (timeMs < startMs || !request) continue;
    count += weight;
    cpu.add(cpuCores, request.cpuCores, weight);
    memory.add(memoryBytes, request.memoryBytes, weight);
    const day = Math.floor((timeMs - startMs) / DAY_MS);
    days.add(day);
    if (memoryBytes > request.memoryBytes) overrunDays.add(day);
  }
  const scored = changes.filter(({ timeMs, action }) => timeMs >= startMs && action !== 'create');
  const emptyDays = Math.floor(spanDays) + 1 - days.size;
  const coveredDays = Math.max(spanDays - emptyDays, Math.min(1, spanDays));
  return {
    cpu_slack: share(cpu.idle, cpu.reserved),
    cpu_shortfall: share(cpu.timesShort, count),
    cpu_unmet: share(cpu.unmet, cpu.used),
    cpu_unmet_cores: share(cpu.unmet, count),
    cpu_reserved_cores: share(cpu.reserved, count),
    memory_slack: share(memory.idle, memory.reserved),
    memory_overrun_days: share(overrunDays.size, days.size),
    memory_reserved_bytes: share(memory.reserved, count),
    changes_per_day: scored.length / coveredDays,
    evictions_per_day: scored.filter(({ action }) => action === 'evict').length / coveredDays,
  };
}

/** Cores and bytes add up. Everything else is the mean, so that each series counts the same. */
export function combineScores(all: readonly Scores[]): Scores | undefined {
  if (!all[0]) return undefined;
  const combined = { ...all[0] };
  for (const name of Object.keys(combined) as (keyof Scores)[]) {
    const sum = all.reduce((total, scores) => total + scores[name], 0);
    combined[name] = SUMMED.includes(name) ? sum : sum / all.length;
  }
  return combined;
}
