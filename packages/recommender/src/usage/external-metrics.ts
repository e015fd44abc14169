import { parseTime, type StringMap } from '@snug/core/api';
import { amountOf, RESOURCES, type Resource } from '@snug/core/units';
import type { WatchContext } from '@snug/kube';
import type { ExternalMetricsOptions } from '../options.ts';
import type { Readings, UsageSource } from './source.ts';

const POD_LABEL = 'pod';
const CALLS_AT_ONCE = 8;

interface MetricValue {
  metricLabels?: StringMap;
  timestamp?: string;
  value?: string;
}

/** external.metrics.k8s.io: one call per namespace and metric, where the adapter labels its values by pod. */
export class ExternalMetrics implements UsageSource {
  readonly name = 'external.metrics.k8s.io';

  constructor(
    private readonly context: WatchContext,
    private readonly options: ExternalMetricsOptions,
  ) {}

  /** A call that fails loses its own figures alone. It is an error only when nothing was read. */
  async read(podsByNamespace: ReadonlyMap<string, readonly string[]>): Promise<Readings> {
    const readings: Readings = new Map();
    const errors: unknown[] = [];
    const calls: (() => Promise<void>)[] = [];

    for (const [namespace, pods] of podsByNamespace) {
      for (const resource of RESOURCES.filter((name) => this.options.metrics[name])) {
        const readPod = async (pod: string): Promise<void> => {
          const values = await this.list(namespace, resource, `${POD_LABEL}=${pod}`);
          for (const value of values) this.add(readings, `${namespace}/${pod}`, resource, value);
        };
        calls.push(async () => {
          const values = await this.list(namespace, resource);
          for (const value of values) {
            const pod = value.metricLabels?.[POD_LABEL];
            if (pod) this.add(readings, `${namespace}/${pod}`, resource, value);
          }
          const isSummedOverPods =
            values.length > 0 && values.every((value) => !value.metricLabels?.[POD_LABEL]);
          if (isSummedOverPods) for (const pod of pods) calls.push(() => readPod(pod));
        });
      }
    }
    while (calls.length > 0 && !this.context.signal.aborted) {
      await Promise.all(
        calls.splice(0, CALLS_AT_ONCE).map((call) => call().catch((error: unknown) => errors.push(error))),
      );
    }

    if (errors.length > 0 && readings.size === 0) throw errors[0];
    if (errors.length > 0)
      this.context.log.warn({ err: errors[0], count: errors.length }, 'Could not read some external metrics');
    return readings;
  }

  private list(namespace: string, resource: Resource, labelSelector?: string): Promise<MetricValue[]> {
    const { kube, signal } = this.context;
    const plural = encodeURIComponent(this.options.metrics[resource]);
    const metric = {
      apiVersion: `${this.name}/v1beta1`,
      kind: 'ExternalMetricValue',
      plural,
      namespaced: true,
    };
    return kube.list(metric, namespace, { signal, query: { labelSelector } });
  }

  private add(readings: Readings, podKey: string, resource: Resource, item: MetricValue): void {
    const container = item.metricLabels?.[this.options.containerLabel];
    const amount = amountOf(resource, item.value);
    const timeMs = parseTime(item.timestamp);
    if (!container || amount === undefined || timeMs === undefined) return;
    const ofPod = readings.get(podKey) ?? [];
    const reading = ofPod.find((other) => other.container === container);
    if (reading) reading[resource] = Math.max(reading[resource] ?? 0, amount);
    else readings.set(podKey, [...ofPod, { container, timeMs, [resource]: amount }]);
  }
}
