import type { StringMap } from '@snug/core/api';
import type { UsageSample } from '@snug/core/estimation';
import { MINUTE_MS } from '@snug/core/units';
import type { PrometheusClient, Series, TimeRange } from './client.ts';
import { clusterLabelsOf, mixIn } from './mixed-clusters.ts';
import { runningCpu, type CpuRun } from './running-cpu.ts';
import { CADVISOR_SCHEMA, RUN_LABELS, usageQueries } from './usage-queries.ts';
import type { UsageSchema, UsageSelection } from './usage-queries.ts';

export interface HistoryQuery extends TimeRange, UsageSelection {
  schema?: UsageSchema;
  /** Told why the history may not be what the user means. */
  onDoubt?: (doubt: string) => void;
}

export interface ContainerUsageHistory {
  namespace: string;
  pod: string;
  container: string;
  /** In time order: each step's highest memory and mean CPU, counting for the minutes that the container ran. */
  samples: UsageSample[];
  /** The labels by which its series name their clusters. */
  clusters?: StringMap[];
}

interface Readings {
  runs: Map<string, CpuRun>;
  peakBytes: Map<number, number>;
  clusters: StringMap[];
}

export async function readUsageHistory(
  client: PrometheusClient,
  query: HistoryQuery,
  signal?: AbortSignal,
): Promise<ContainerUsageHistory[]> {
  const schema = query.schema ?? CADVISOR_SCHEMA;
  const queries = usageQueries(schema, query);
  // A point stands for the step before it. One at the very start would leave a last day of one step, with a whole day's weight.
  const range = { ...query, startMs: Math.min(query.startMs + query.stepMs, query.endMs) };
  const byContainer = new Map<string, Readings>();
  const readingsOf = (labels: Series['labels']): Readings => {
    const key = keyOf(labels, [schema.namespaceLabel, schema.podLabel, schema.containerLabel]);
    const readings = byContainer.get(key) ?? { runs: new Map(), peakBytes: new Map(), clusters: [] };
    byContainer.set(key, readings);
    return readings;
  };

  for (const part of ['rates', 'slopes'] as const) {
    for (const { labels, points } of await client.queryRange(queries[part], range, signal)) {
      const [{ runs }, key] = [readingsOf(labels), keyOf(labels, RUN_LABELS)];
      const run = runs.get(key) ?? { rates: new Map(), slopes: new Map() };
      runs.set(key, run);
      for (const [timeMs, cores] of points) run[part].set(timeMs, cores);
    }
  }
  for (const { labels, points } of await client.queryRange(queries.memory, range, signal)) {
    const [{ peakBytes, clusters }, cluster] = [readingsOf(labels), clusterLabelsOf(labels, schema.filter)];
    if (cluster) clusters.push(cluster);
    for (const [timeMs, bytes] of points) peakBytes.set(timeMs, Math.max(bytes, peakBytes.get(timeMs) ?? 0));
  }
  const histories = [...byContainer].map(([key, readings]): ContainerUsageHistory => {
    const [namespace, pod, container] = JSON.parse(key) as [string, string, string];
    const history = { namespace, pod, container, samples: samplesOf(readings, pod, query.stepMs) };
    return readings.clusters.length > 0 ? { ...history, clusters: readings.clusters } : history;
  });
  const mix = mixIn(histories);
  if (mix) query.onDoubt?.(mix);
  return histories;
}

function keyOf(labels: Series['labels'], names: string[]): string {
  return JSON.stringify(names.map((name) => labels[name] ?? ''));
}

function samplesOf({ runs, peakBytes }: Readings, pod: string, stepMs: number): UsageSample[] {
  const cpuByTime = runningCpu(runs.values(), stepMs);
  const timesMs = [...new Set([...cpuByTime.keys(), ...peakBytes.keys()])].toSorted((a, b) => a - b);
  return timesMs.map((timeMs) => {
    const [cpu, bytes] = [cpuByTime.get(timeMs), peakBytes.get(timeMs)];
    const sample: UsageSample = { timeMs, pod, minutes: ((cpu?.share ?? 1) * stepMs) / MINUTE_MS };
    if (cpu) sample.cpu = Math.round(cpu.cores * 1000);
    if (bytes !== undefined) sample.memory = Math.round(bytes);
    return sample;
  });
}
