import { parseTime, type StringMap } from '@snug/core/api';
import { amountOf, MINUTE_MS, RESOURCES, type Resource } from '@snug/core/units';
import { hasStatusCode, type WatchContext } from '@snug/kube';
import { forEachAtOnce } from '@snug/runtime';
import type { ExternalMetricsOptions } from '../options.ts';
import { describeFailure, type LocalProblem, type Readings, type UsageSource } from './source.ts';

const POD_LABEL = 'pod';
const OTHER_POD_LABELS = ['pod_name', 'exported_pod', 'kubernetes_pod_name', 'k8s_pod_name'];
const NO_VALUES = 'has no values';
const CALLS_AT_ONCE = 8;
// For this long after any answer, a failure counts as one namespace's and not as the adapter's.
const ANSWER_TRUSTED_MS = 3 * MINUTE_MS;
// Waiting out every call to an adapter that hangs, or is slow, would outlast the liveness check.
const LONGEST_SILENCE_MS = MINUTE_MS;
const LONGEST_PASS_MS = 3 * MINUTE_MS;
const MOST_PROBLEMS = 10_000;

interface MetricValue {
  metricLabels?: StringMap;
  timestamp?: string;
  value?: string;
}

/** One metric of one namespace, during one read. */
interface Query {
  namespace: string;
  resource: Resource;
  hasReadings: boolean;
  problem?: string;
}

/** external.metrics.k8s.io: one call per namespace and metric, where the adapter labels its values by pod. */
export class ExternalMetrics implements UsageSource {
  readonly name = 'external.metrics.k8s.io';
  readonly check = 'that the adapter for external metrics has them';
  private readonly problems = new Map<string, LocalProblem>();
  /** Metrics that have come by pod without a selector. An empty answer for one of them is simply empty. */
  private readonly listable = new Set<Resource>();
  private answeredMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly context: WatchContext,
    private readonly options: ExternalMetricsOptions,
  ) {}

  /** A call that fails loses its own figures alone. It is an error only when the adapter answers none. */
  async read(podsByNamespace: ReadonlyMap<string, readonly string[]>): Promise<Readings> {
    const readings: Readings = new Map();
    const errors: unknown[] = [];
    const calls: (() => Promise<void>)[] = [];
    const plan = (query: Query, call: () => Promise<void>): void => {
      calls.push(() =>
        call().catch((error: unknown) => {
          errors.push(error);
          query.problem ??= describeFailure(error);
        }),
      );
    };

    const queriesByNamespace = [...podsByNamespace].map(([namespace, pods]) => {
      const resources = RESOURCES.filter((name) => this.options.metrics[name]);
      const queries = resources.map((resource): Query => ({ namespace, resource, hasReadings: false }));
      for (const query of queries) {
        const readPod = async (pod: string): Promise<void> => {
          for (const value of await this.list(query, `${POD_LABEL}=${pod}`))
            if (!isOfAnotherPod(value, pod)) this.add(readings, query, pod, value);
        };
        plan(query, async () => {
          if (await this.readAll(readings, query)) return;
          for (const pod of pods) plan(query, () => readPod(pod));
        });
      }
      return [namespace, queries] as const;
    });
    const startedMs = performance.now();
    const isOver = (): boolean =>
      this.context.signal.aborted ||
      performance.now() - startedMs > LONGEST_PASS_MS ||
      performance.now() - Math.max(startedMs, this.answeredMs) > LONGEST_SILENCE_MS;
    while (calls.length > 0) {
      // From anywhere, so that passes which are cut short do not leave out the same pods.
      const round = [...calls.splice(Math.floor(Math.random() * calls.length)), ...calls.splice(0)];
      await forEachAtOnce(round, CALLS_AT_ONCE, async (call) => isOver() || call());
    }

    const isWhole = !isOver();
    for (const [namespace, queries] of queriesByNamespace) {
      if (isWhole && queries.some(({ hasReadings }) => hasReadings))
        for (const query of queries) query.problem ??= query.hasReadings ? undefined : NO_VALUES;
      this.noteProblem(namespace, queries);
    }
    if (errors.length > 0 && performance.now() - this.answeredMs > ANSWER_TRUSTED_MS) throw errors[0];
    return readings;
  }

  problemIn(namespace: string): LocalProblem | undefined {
    return this.problems.get(namespace);
  }

  /** False if the adapter must be asked pod by pod: it sums over pods, or wants a selector. */
  private async readAll(readings: Readings, query: Query): Promise<boolean> {
    const values = await this.list(query).catch((error: unknown) => {
      if (!hasStatusCode(error, 400, 422)) throw error;
    });
    if (!values) return false;
    if (values.length === 0) return this.listable.has(query.resource);
    for (const value of values) {
      const pod = value.metricLabels?.[POD_LABEL];
      if (pod) this.add(readings, query, pod, value);
    }
    const isByPod = values.some((value) => value.metricLabels?.[POD_LABEL]);
    if (isByPod) this.listable.add(query.resource);
    return isByPod;
  }

  private async list({ namespace, resource }: Query, labelSelector?: string): Promise<MetricValue[]> {
    const { kube, signal } = this.context;
    const plural = encodeURIComponent(this.options.metrics[resource]);
    const metric = {
      apiVersion: `${this.name}/v1beta1`,
      kind: 'ExternalMetricValue',
      plural,
      namespaced: true,
    };
    const values = await kube.list<MetricValue>(metric, namespace, { signal, query: { labelSelector } });
    this.answeredMs = performance.now();
    return values;
  }

  /** Each resource has a reading of its own, as two metrics need not be stamped alike. */
  private add(readings: Readings, query: Query, pod: string, item: MetricValue): void {
    const { namespace, resource } = query;
    const { containerLabel } = this.options;
    const labels = item.metricLabels ?? {};
    const container = labels[containerLabel];
    const amount = amountOf(resource, item.value);
    const timeMs = parseTime(item.timestamp);
    if ((labels['exported_namespace'] ?? labels['namespace'] ?? namespace) !== namespace) {
      query.problem ??= "has only other namespaces' values";
    } else if (!container) {
      query.problem ??= `has no label "${containerLabel}" for the container: set --container-name-label`;
    } else if (amount !== undefined && timeMs !== undefined) {
      query.hasReadings = true;
      const key = `${namespace}/${pod}`;
      const ofPod = readings.get(key) ?? [];
      const reading = ofPod.find((other) => other.container === container && resource in other);
      if (reading) reading[resource] = Math.max(reading[resource] ?? 0, amount);
      else readings.set(key, [...ofPod, { container, timeMs, [resource]: amount }]);
    }
  }

  private noteProblem(namespace: string, queries: readonly Query[]): void {
    const lacking = queries.filter(({ problem, hasReadings }) => problem && !hasReadings);
    const [failed] = lacking;
    if (!failed) return void this.problems.delete(namespace);
    const message = `The external metric ${this.options.metrics[failed.resource]} ${failed.problem}.`;
    const before = this.problems.get(namespace);
    // A new pod has memory before it has a rate of CPU, so only a lasting lack is told of, by the condition.
    if (before?.message !== message && failed.problem !== NO_VALUES)
      this.context.log.warn({ namespace }, message);
    if (this.problems.size >= MOST_PROBLEMS) this.problems.clear();
    this.problems.set(namespace, {
      message,
      resources: lacking.map(({ resource }) => resource),
      sinceMs: before?.sinceMs ?? Date.now(),
    });
  }
}

/** An adapter may ignore the selector. */
function isOfAnotherPod({ metricLabels }: MetricValue, pod: string): boolean {
  const named = [POD_LABEL, ...OTHER_POD_LABELS].flatMap((label) => metricLabels?.[label] ?? []);
  return named.length > 0 && !named.includes(pod);
}
