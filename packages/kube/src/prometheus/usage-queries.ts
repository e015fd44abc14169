import { SECOND_MS } from '@snug/core/units';
import { CLUSTER_LABELS } from './mixed-clusters.ts';

/** What cAdvisor's series are called on one server. */
export interface UsageSchema {
  cpuMetric: string;
  memoryMetric: string;
  /** Empty for any job. */
  job: string;
  namespaceLabel: string;
  podLabel: string;
  containerLabel: string;
  /** More matchers, as `parseLabelFilter` gives them. */
  filter?: string;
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

export interface UsageSelection {
  stepMs: number;
  /** Absent for all namespaces. */
  namespace?: string;
  /** A regular expression for whole pod names, as `podNamePattern` gives. */
  podPattern?: string;
}

/** The labels that change when a container restarts. */
export const RUN_LABELS = ['id', 'name'];
const MATCHER =
  /\s*([a-z_]\w*)\s*(=~|!~|!=|=)\s*(?:("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|([^\s,"'{}=]+))\s*(?:,|$)/giy;

/** Takes `cluster="prod"`, also with braces or without quotes, and gives PromQL's matchers. */
export function parseLabelFilter(text: string): string {
  const inner = text
    .trim()
    .replace(/^\{(.*)\}$/s, '$1')
    .trim();
  const matches = [...inner.matchAll(MATCHER)];
  if (matches.map(([whole]) => whole).join('') !== inner)
    throw new RangeError('write label matchers, like cluster="prod",region=~"eu-.*"');
  return matches
    .map(([, label, sign, quoted, bare]) => `${label}${sign}${quoted ?? JSON.stringify(bare)}`)
    .join(',');
}

/** `max by` makes one series of a container that is scraped twice. */
export function usageQueries(
  schema: UsageSchema,
  selection: UsageSelection,
): Record<'rates' | 'slopes' | 'memory', string> {
  const { namespaceLabel, podLabel, containerLabel, job } = schema;
  const matchers = [
    job && `job=${JSON.stringify(job)}`,
    selection.namespace && `${namespaceLabel}=${JSON.stringify(selection.namespace)}`,
    `${podLabel}=~${JSON.stringify(selection.podPattern ?? '.+')}`,
    `${containerLabel}!="",${containerLabel}!="POD"`,
    schema.filter,
  ];
  const window = `{${matchers.filter(Boolean).join(',')}}[${Math.round(selection.stepMs / SECOND_MS)}s]`;
  const maxBy = (labels: string[], series: string): string =>
    `max by (${[...new Set([namespaceLabel, podLabel, containerLabel, ...labels])].join(',')}) (${series})`;
  // A cAdvisor of its own may count each core apart.
  const cpu = (operation: string): string =>
    maxBy(RUN_LABELS, `sum without (cpu) (${operation}(${schema.cpuMetric}${window}))`);
  return {
    rates: cpu('rate'),
    slopes: cpu('deriv'),
    memory: maxBy(CLUSTER_LABELS, `max_over_time(${schema.memoryMetric}${window})`),
  };
}
