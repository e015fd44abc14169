import { basename } from 'node:path';
import {
  podNamePattern,
  readUsageHistory,
  type HistoryQuery,
  type PrometheusClient,
} from '@snug/kube/prometheus';
import { UsageError } from '@snug/runtime';
import { printable } from '@snug/runtime/terminal';
import { COARSER_STEP, historyTraces } from './history-traces.ts';
import { ProgressBar } from './report/progress.ts';
import { findTraceFiles, readTrace, sourceNames, TraceError, type Trace } from './trace/index.ts';

export interface Input {
  count: number;
  /** The file names that more than one folder holds. */
  sharedNames?: ReadonlySet<string>;
  /** What concerns the input as a whole. */
  warnings?: string[];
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
  const unreadable: TraceError[] = [];
  const files = await findTraceFiles(paths, (error) => unreadable.push(error));
  const sources = sourceNames(files.map(({ path }) => path));
  async function* traces(): AsyncGenerator<Trace | TraceError> {
    yield* unreadable;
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
  const names = files.map(({ path }) => basename(path)).toSorted();
  const sharedNames = new Set(names.filter((name, index) => name === names[index + 1]));
  return { count: files.length, sharedNames, traces: traces() };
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
  const traces = historyTraces(histories, source, query);
  if (traces.length === 0) {
    const hasMemory = histories.some(({ samples }) => samples.some(({ memory }) => memory !== undefined));
    throw new TraceError(
      hasMemory
        ? `${client.name} has memory but no CPU rate of ${kind} ${source}: ${COARSER_STEP}, or check --history-cpu-metric`
        : `${client.name} has no CPU and memory history of ${kind} ${source}: check --namespace, and the flags for metric and label names`,
    );
  }
  const leftOut = new Set(histories.map(({ container }) => container));
  for (const trace of traces) leftOut.delete(trace.name);
  const warnings = [...leftOut].map(
    (container) =>
      `${container}: left out, as it lacks memory or a CPU rate. A container that runs for one scrape has no rate`,
  );
  return { count: traces.length, warnings, traces: traces.map((trace) => ({ ...trace, kind })) };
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
