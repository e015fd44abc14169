import type { UsageSample } from '@snug/core/estimation';
import { MINUTE_MS, SECOND_MS, type Resource } from '@snug/core/units';
import type { PrometheusClient, TimeRange } from './client.ts';

/** What cAdvisor's series are called on one server. */
export interface UsageSchema {
  cpuMetric: string;
  memoryMetric: string;
  /** Empty for any job. */
  job: string;
  namespaceLabel: string;
  podLabel: string;
  containerLabel: string;
}

/** As the kubelet has exposed them since Kubernetes 1.16. */
export const CADVISOR_SCHEMA: UsageSchema = {
  cpuMetric: 'container_cpu_usage_seconds_total',
  memoryMetric: 'container_memory_working_set_bytes',
  job: '',
  namespaceLabel: 'namespace',
  podLabel: 'pod',
  containerLabel: 'container',
};

export interface HistoryQuery extends TimeRange {
  schema?: UsageSchema;
  /** Absent for all namespaces. */
  namespace?: string;
  /** A regular expression for whole pod names, as `podNamePattern` gives. */
  podPattern?: string;
}

export interface ContainerUsageHistory {
  namespace: string;
  pod: string;
  container: string;
  /** In time order: each step's mean CPU and highest memory, counting for the step's minutes. */
  samples: UsageSample[];
}

export async function readUsageHistory(
  client: PrometheusClient,
  query: HistoryQuery,
  signal?: AbortSignal,
): Promise<ContainerUsageHistory[]> {
  const schema = query.schema ?? CADVISOR_SCHEMA;
  const { namespaceLabel, podLabel, containerLabel } = schema;
  const samplesByKey = new Map<string, Map<number, UsageSample>>();
  const minutes = query.stepMs / MINUTE_MS;

  for (const resource of ['cpu', 'memory'] as const) {
    for (const { labels, points } of await client.queryRange(
      usageQuery(resource, schema, query),
      query,
      signal,
    )) {
      const pod = labels[podLabel] ?? '';
      const key = JSON.stringify([labels[namespaceLabel] ?? '', pod, labels[containerLabel] ?? '']);
      const samples = samplesByKey.get(key) ?? new Map<number, UsageSample>();
      samplesByKey.set(key, samples);
      for (const [timeMs, value] of points) {
        const sample = samples.get(timeMs) ?? { timeMs, pod, minutes };
        sample[resource] = Math.round(resource === 'cpu' ? value * 1000 : value);
        samples.set(timeMs, sample);
      }
    }
  }
  return [...samplesByKey].map(([key, samples]) => {
    const [namespace, pod, container] = JSON.parse(key) as [string, string, string];
    return { namespace, pod, container, samples: [...samples.values()].sort((a, b) => a.timeMs - b.timeMs) };
  });
}

/** A restarted or twice-scraped container has several series, which `max by` makes one. */
function usageQuery(resource: Resource, schema: UsageSchema, query: HistoryQuery): string {
  const { namespaceLabel, podLabel, containerLabel, job } = schema;
  const matchers = [
    job && `job=${JSON.stringify(job)}`,
    query.namespace && `${namespaceLabel}=${JSON.stringify(query.namespace)}`,
    `${podLabel}=~${JSON.stringify(query.podPattern ?? '.+')}`,
    `${containerLabel}!="",${containerLabel}!="POD"`,
  ];
  const window = `{${matchers.filter(Boolean).join(',')}}[${Math.round(query.stepMs / SECOND_MS)}s]`;
  const perSeries =
    resource === 'cpu'
      ? `rate(${schema.cpuMetric}${window})`
      : `max_over_time(${schema.memoryMetric}${window})`;
  return `max by (${namespaceLabel},${podLabel},${containerLabel}) (${perSeries})`;
}
