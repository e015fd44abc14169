import { isKwokNode, keyOf, type Node, type Pod, type PodMetrics } from '@snug/core/api';
import { amountsOf, type Amounts } from '@snug/core/units';
import { KWOK_IDLE_USAGE, readSimulatedUsage } from '@snug/core/usage';
import { API, hasStatusCode, type Store, type WatchContext } from '@snug/kube';

/** What containers use now, for display: the annotations on kwok nodes, and else metrics.k8s.io. */
export class UsageGauge {
  private measured = new Map<string, Amounts>();
  private hasNoMetricsApi = false;

  constructor(
    private readonly context: WatchContext,
    private readonly nodes: Store<Node>,
  ) {}

  /** Never fails: without metrics there is no reading. Gives whether a reading may have changed. */
  async refresh(): Promise<boolean> {
    const { kube, scope, signal } = this.context;
    const measured = new Map<string, Amounts>();
    const before = [this.measured.size, this.hasNoMetricsApi];
    try {
      for (const item of await kube.list<PodMetrics>(API.podMetrics, scope?.namespace, { signal })) {
        for (const { name, usage } of item.containers ?? [])
          measured.set(`${keyOf(item)}/${name}`, amountsOf(usage));
      }
      this.hasNoMetricsApi = false;
    } catch (error) {
      this.hasNoMetricsApi = hasStatusCode(error, 404);
    }
    this.measured = measured;
    return measured.size > 0 || before[0] !== 0 || before[1] !== this.hasNoMetricsApi;
  }

  usageOf(pod: Pod, container: string): Amounts | undefined {
    const measured = this.measured.get(`${keyOf(pod)}/${container}`);
    const node = this.nodes.get(pod.spec.nodeName ?? '');
    if (!node || !isKwokNode(node)) return measured;
    const idle = !measured && this.hasNoMetricsApi ? KWOK_IDLE_USAGE : {};
    return { ...measured, ...readSimulatedUsage(pod.metadata.annotations, idle).amounts };
  }
}
