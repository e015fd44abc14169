import { keyOf, parseTime, type KubeObject, type PodMetrics } from '@snug/core/api';
import { amountsOf } from '@snug/core/units';
import { API, type WatchContext } from '@snug/kube';
import type { Readings, UsageSource } from './source.ts';

// Beyond this many namespaces, one list of the whole cluster is cheaper than a list of each...
const MOST_SEPARATE_LISTS = 4;
// ...unless it would bring this many pods for each that is wanted, as when a few Jobs are awaited.
const PODS_WORTH_A_CALL = 200;
// Just over the API server's own limit.
const TIMEOUT_MS = 65_000;
const NODE_METRICS = { ...API.podMetrics, kind: 'NodeMetrics', plural: 'nodes', namespaced: false };

/** metrics.k8s.io, which metrics-server serves. */
export class MetricsApi implements UsageSource {
  readonly name = 'metrics.k8s.io';
  readonly check = '`kubectl top pods --containers`';
  private podsInCluster = 0;

  constructor(private readonly context: WatchContext) {}

  async read(podsByNamespace: ReadonlyMap<string, readonly string[]>): Promise<Readings> {
    const { kube, signal } = this.context;
    const wanted = [...podsByNamespace.values()].reduce((sum, { length }) => sum + length, 0);
    const listsAll =
      podsByNamespace.size > MOST_SEPARATE_LISTS && wanted * PODS_WORTH_A_CALL > this.podsInCluster;
    const namespaces = listsAll ? [undefined] : [...podsByNamespace.keys()];
    const readings: Readings = new Map();
    const lists = namespaces.map((namespace) =>
      kube.list<PodMetrics>(API.podMetrics, namespace, { signal, timeoutMs: TIMEOUT_MS }),
    );
    for (const items of await Promise.all(lists)) {
      for (const item of items) {
        const timeMs = parseTime(item.timestamp);
        if (timeMs === undefined) continue;
        const containers = item.containers ?? [];
        readings.set(
          keyOf(item),
          containers.map(({ name, usage }) => ({ container: name, timeMs, ...amountsOf(usage) })),
        );
      }
    }
    if (listsAll) this.podsInCluster = readings.size;
    return readings;
  }

  async measuredNodes(): Promise<string[]> {
    const { kube, signal } = this.context;
    return (await kube.list<KubeObject>(NODE_METRICS, undefined, { signal })).map(
      ({ metadata }) => metadata.name,
    );
  }
}
