import { keyOf, type Node, type OwnerReference, type Pod } from '@snug/core/api';
import { API, Cache, PodTargets, type Index, type WatchContext } from '@snug/kube';
import { within } from '@snug/runtime';
import { readMemoryEviction, type MemoryEviction, type RawEvent } from '../oom/evictions.ts';
import { slimNode, slimPod } from './slim.ts';

const MOST_DEPARTED_PODS = 200;
// No safety check rests on these caches.
const GATHER_EVENTS_MS = 100;
// One page of Events walks them all in etcd, for up to the API server's 60 s. Late ones still count.
const EVICTIONS = { pageTimeoutMs: 65_000, awaitedMs: 5000 };

/** What the recommender watches, checkpoints aside. */
export class ClusterView {
  readonly targets: PodTargets;
  readonly nodes: Cache<Node>;
  readonly evictions: Cache<MemoryEviction, RawEvent>;
  /** By the pod's key. */
  readonly evictionsOf: Index<MemoryEviction>;
  /** The event of an eviction can come after its pod has gone. */
  private readonly departedPods: Pod[] = [];

  constructor(watching: WatchContext) {
    const context = { ...watching, gatherEventsMs: GATHER_EVENTS_MS };
    this.targets = new PodTargets(context, { slim: slimPod });
    this.nodes = new Cache(context, { resource: API.nodes, slim: slimNode, optional: true });
    this.evictions = new Cache(context, {
      resource: API.events,
      query: { fieldSelector: 'reason=Evicted' },
      slim: readMemoryEviction,
      pageTimeoutMs: EVICTIONS.pageTimeoutMs,
      optional: true,
    });
    this.evictionsOf = this.evictions.index(({ podKey }) => podKey);
    this.targets.pods.onChange((after, before) => {
      if (before && !after && this.departedPods.push(before) > MOST_DEPARTED_PODS) this.departedPods.shift();
    });
  }

  async synced(): Promise<void> {
    await Promise.all([
      this.targets.synced(),
      this.nodes.synced(),
      within(EVICTIONS.awaitedMs, this.evictions.synced()),
    ]);
  }

  nodeOf(pod: Pod): Node | undefined {
    return this.nodes.get(pod.spec.nodeName ?? '');
  }

  /** Presumed of a controller that cannot be read, or does not say. */
  wantsPods(namespace: string, controller: OwnerReference): boolean {
    const owner = this.targets.owners.resolve(namespace, controller);
    if (!('metadata' in owner)) return owner.kind !== 'missing';
    return owner.metadata.uid === controller.uid && owner.replicas !== 0;
  }

  /** Presumed while nodes cannot be read. */
  readonly isNodeLabel = (label: string): boolean => {
    for (const { metadata } of this.nodes.values())
      if (Object.hasOwn(metadata.labels ?? {}, label)) return true;
    return !this.nodes.isReadable;
  };

  podEvictedBy({ podKey, podUid }: MemoryEviction): Pod | undefined {
    const isIt = (pod: Pod): boolean => keyOf(pod) === podKey && (!podUid || pod.metadata.uid === podUid);
    const live = this.targets.pods.get(podKey);
    return live && isIt(live) ? live : this.departedPods.findLast(isIt);
  }
}
