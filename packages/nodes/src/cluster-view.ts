import { controllerOf, isFinished, isReady, isTerminating, namespaceOf } from '@snug/core/api';
import type { Node, OwnerReference, Pod, PodDisruptionBudget, Workload } from '@snug/core/api';
import type { FitSnapshot } from '@snug/core/fit';
import type { ControllerHealth, DrainContext, ScalingSettings } from '@snug/core/node-groups';
import {
  API,
  Cache,
  slimBudget,
  slimWorkload,
  type ApiResource,
  type Index,
  type RawWorkload,
} from '@snug/kube';
import { FitFeed, type LinkContext } from '@snug/kube/fit';

const REPLICATING_KINDS = [API.replicaSets, API.replicationControllers, API.statefulSets];
const NO_NODE = '';

/** The caches that scaling decides from. */
export class ClusterView {
  readonly feed: FitFeed;
  readonly podsOn: Index<Pod>;
  private readonly daemonSetCache: Cache<Workload, RawWorkload>;
  private readonly caches: { problem: string | undefined; synced(): Promise<void> }[];
  private readonly budgetsIn: Index<PodDisruptionBudget>;
  private readonly controllers = new Map<string | undefined, Workload>();
  /** The UIDs of each controller's healthy pods. */
  private readonly healthy = new Map<string, Set<string | undefined>>();
  private readonly evicted = new Set<string | undefined>();

  constructor(
    context: LinkContext,
    private readonly settings: ScalingSettings,
  ) {
    this.feed = new FitFeed(context);
    this.podsOn = this.feed.pods.index((pod) => pod.spec.nodeName ?? NO_NODE);
    this.feed.pods.onChange((after, before) => {
      if (before) this.setHealthy(before, false);
      if (after) this.setHealthy(after, isReady(after) && !isTerminating(after) && !isFinished(after));
      else this.evicted.delete(before?.metadata.uid);
    });
    const budgets = new Cache(context, { resource: API.podDisruptionBudgets, slim: slimBudget, scope: {} });
    this.budgetsIn = budgets.index(namespaceOf);
    this.daemonSetCache = this.watchControllers(context, API.daemonSets);
    const others = [...REPLICATING_KINDS, API.jobs].map((resource) =>
      this.watchControllers(context, resource),
    );
    this.caches = [this.feed, budgets, this.daemonSetCache, ...others];
  }

  /** Why it may be stale. */
  get problem(): string | undefined {
    return this.caches.find(({ problem }) => problem)?.problem;
  }

  get nodes(): Node[] {
    return [...this.feed.nodes.values()];
  }

  get pending(): Pod[] {
    return this.podsOn(NO_NODE);
  }

  get daemonSets(): Workload[] {
    return [...this.daemonSetCache.values()];
  }

  async synced(): Promise<void> {
    await Promise.all(this.caches.map((cache) => cache.synced()));
  }

  drainContext(): DrainContext & { snapshot: FitSnapshot } {
    const { settings, budgetsIn, feed } = this;
    return {
      settings,
      budgetsIn,
      snapshot: feed.snapshot,
      nowMs: Date.now(),
      controller: (reference) => this.controller(reference),
    };
  }

  controller({ uid }: OwnerReference): ControllerHealth | undefined {
    const workload = this.controllers.get(uid);
    if (!workload) return undefined;
    const isReplicating = REPLICATING_KINDS.some(({ kind }) => kind === workload.kind);
    return {
      replicas: isReplicating ? workload.replicas : undefined,
      healthy: this.healthy.get(uid)?.size ?? 0,
    };
  }

  /** Counts the pod as down before the cache shows it. */
  noteEvicted(pod: Pod): void {
    this.setHealthy(pod, false);
    if (this.podsOn(pod.spec.nodeName ?? NO_NODE).some(({ metadata }) => metadata.uid === pod.metadata.uid)) {
      this.evicted.add(pod.metadata.uid);
    }
  }

  wasEvicted(pod: Pod): boolean {
    return this.evicted.has(pod.metadata.uid);
  }

  private setHealthy(pod: Pod, isHealthy: boolean): void {
    const owner = controllerOf(pod)?.uid;
    if (!owner) return;
    const pods = this.healthy.get(owner) ?? new Set();
    if (isHealthy && !this.wasEvicted(pod)) this.healthy.set(owner, pods.add(pod.metadata.uid));
    else if (pods.delete(pod.metadata.uid) && pods.size === 0) this.healthy.delete(owner);
  }

  private watchControllers(context: LinkContext, resource: ApiResource): Cache<Workload, RawWorkload> {
    const slim = (raw: RawWorkload): Workload => ({
      ...slimWorkload(resource, raw),
      ...(resource !== API.daemonSets && { template: undefined }),
    });
    const cache = new Cache(context, { resource, slim, scope: {} });
    cache.onChange((after, before) => {
      if (after) this.controllers.set(after.metadata.uid, after);
      else this.controllers.delete(before?.metadata.uid);
    });
    return cache;
  }
}
