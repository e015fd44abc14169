import { basename } from 'node:path';
import {
  podNamePattern,
  readUsageHistory,
  type HistoryQuery,
  type PrometheusClient,
} from '@snug/kube/prometheus';
import { UsageError } from '@snug/runtime';
import { printable } from '@snug/runtime/terminal';
import { ProgressBar } from './report/progress.ts';
import {
  findTraceFiles,
  readTrace,
  sourceNames,
  TraceError,
  type Trace,
  type TraceSample,
} from './trace/index.ts';

export interface Input {
  count: number;
  /** One at a time, so that memory is bounded by the largest. One that cannot be read comes as its error. */
  traces: AsyncIterable<Trace | TraceError> | Iterable<Trace>;
}

const KINDS_BY_SHORT_NAME = {
  deploy: 'Deployment',
  sts: 'StatefulSet',
  ds: 'DaemonSet',
  rs: 'ReplicaSet',
  rc: 'ReplicationController',
  job: 'Job',
  cj: 'CronJob',
};
const MOST_STEPS = 100_000;

export async function fileInput(paths: readonly string[]): Promise<Input> {
  const files = await findTraceFiles(paths);
  const sources = sourceNames(files.map(({ path }) => path));
  async function* traces(): AsyncGenerator<Trace | TraceError> {
    const bar = new ProgressBar(files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0));
    try {
      for (const [index, { path }] of files.entries()) {
        const label = `${index + 1}/${files.length} ${printable(basename(path))}`;
        const onBytes = (count: number): void => bar.advance(count, label);
        yield await readTrace(path, { onBytes }).then(
          (trace) => ({ ...trace, source: sources[index] ?? trace.source }),
          (error: TraceError) => error,
        );
      }
    } finally {
      bar.clear();
    }
  }
  return { count: files.length, traces: traces() };
}

/** One series for each container of the workload: at each step, the highest usage among its replicas. */
export async function prometheusInput(
  client: PrometheusClient,
  workload: string,
  query: HistoryQuery & { namespace: string },
): Promise<Input> {
  const { kind, name } = parseWorkload(workload);
  if ((query.endMs - query.startMs) / query.stepMs > MOST_STEPS) {
    throw new UsageError(
      `The history has more than the limit of ${MOST_STEPS} steps: raise --history-resolution`,
    );
  }
  const source = `${query.namespace}/${name}`;
  const histories = await readUsageHistory(client, { ...query, podPattern: podNamePattern(kind, name) });
  const byContainer = new Map<string, Map<number, TraceSample>>();
  for (const { container, samples } of histories) {
    const steps = byContainer.get(container) ?? new Map<number, TraceSample>();
    for (const { timeMs, cpu, memory } of samples) {
      if (cpu === undefined || memory === undefined) continue;
      const { cpuCores = 0, memoryBytes = 0 } = steps.get(timeMs) ?? {};
      steps.set(timeMs, {
        timeMs,
        cpuCores: Math.max(cpuCores, cpu / 1000),
        memoryBytes: Math.max(memoryBytes, memory),
      });
      byContainer.set(container, steps);
    }
  }
  if (byContainer.size === 0) {
    throw new TraceError(
      `${client.name} has no CPU and memory history of ${kind} ${source}: check --namespace, and the flags for metric and label names`,
    );
  }
  const traces = [...byContainer].map(([container, steps]): Trace => {
    const samples = [...steps.values()].sort((one, other) => one.timeMs - other.timeMs);
    return { name: container, source, samples, warnings: [] };
  });
  return { count: traces.length, traces };
}

function parseWorkload(text: string): { kind: string; name: string } {
  const [, written = 'deploy', name] =
    /^(?:([a-z]+)(?:\.\w+)?\/)?([a-z0-9.-]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const kind = Object.entries(KINDS_BY_SHORT_NAME).find(([short, full]) =>
    [short, full.toLowerCase(), `${full.toLowerCase()}s`].includes(written),
  )?.[1];
  if (kind && name) return { kind, name };
  const kinds = Object.values(KINDS_BY_SHORT_NAME).join(', ');
  throw new UsageError(`--workload must be kind/name, like deployment/web, with one of the kinds ${kinds}`);
}
