import { controllerOf, isFinished, isReady, isTerminating, keyOf, namespaceOf } from '@snug/core/api';
import type { Node, OwnerReference, Pod, PodDisruptionBudget, Workload } from '@snug/core/api';
import { replacementOf, type FitSnapshot } from '@snug/core/fit';
import type { ControllerHealth, DrainContext, ScalingSettings } from '@snug/core/node-groups';
import { sizePod } from '@snug/core/sizing';
import { API, Cache, slimBudget, Targets, type Index } from '@snug/kube';
import { FitFeed } from '@snug/kube/fit';
import { SizingSources } from '@snug/kube/sizing';
import type { NodesContext } from './context.ts';

const REPLICATING_KINDS = new Set(['ReplicaSet', 'ReplicationController', 'StatefulSet']);
const NO_NODE = '';

/** The caches that scaling decides from. */
export class ClusterView {
  readonly feed: FitFeed;
  readonly podsOn: Index<Pod>;
  private readonly targets: Targets;
  private readonly sizing: SizingSources;
  private readonly caches: { problem: string | undefined; synced(): Promise<void> }[];
  private readonly budgetsIn: Index<PodDisruptionBudget>;
  private readonly workloadsByUid: Index<Workload>;
  private readonly workloadsOfKind: Index<Workload>;
  /** The UIDs of each controller's healthy pods. */
  private readonly healthy = new Map<string, Set<string | undefined>>();
  private readonly evicted = new Set<string | undefined>();

  constructor(
    roleContext: NodesContext,
    private readonly settings: ScalingSettings,
  ) {
    const context = { ...roleContext, scope: {} };
    this.feed = new FitFeed(context);
    const { pods, snapshot } = this.feed;
    this.podsOn = pods.index((pod) => pod.spec.nodeName ?? NO_NODE);
    pods.onChange((after, before) => {
      if (before) this.setHealthy(before, false);
      if (after) this.setHealthy(after, isReady(after) && !isTerminating(after) && !isFinished(after));
      else this.evicted.delete(before?.metadata.uid);
    });
    const budgets = new Cache(context, { resource: API.podDisruptionBudgets, slim: slimBudget });
    this.budgetsIn = budgets.index(namespaceOf);

    this.targets = new Targets(context);
    const { owners } = this.targets;
    this.workloadsByUid = owners.workloads.index(({ metadata }) => metadata.uid);
    this.workloadsOfKind = owners.workloads.index(({ apiVersion, kind }) => `${apiVersion}/${kind}`);
    this.sizing = new SizingSources(context, { owners, gates: context.gates, snapshot, pods });
    // Not the VPAs: node groups are scaled in a cluster without their CRDs too.
    this.caches = [this.feed, budgets, owners, this.sizing];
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
    return this.workloadsOfKind('apps/v1/DaemonSet').sort((a, b) => keyOf(a).localeCompare(keyOf(b)));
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
      successorOf: (pod) => this.successorOf(pod),
    };
  }

  controller({ uid }: OwnerReference): ControllerHealth | undefined {
    const [workload] = this.workloadsByUid(uid);
    if (!workload) return undefined;
    const replicas = REPLICATING_KINDS.has(workload.kind) ? workload.replicas : undefined;
    return { replicas, healthy: this.healthy.get(uid)?.size ?? 0 };
  }

  /** Counts the pod as down before the cache shows it. */
  noteEvicted(pod: Pod): void {
    this.setHealthy(pod, false);
    if (this.feed.pods.get(keyOf(pod))?.metadata.uid === pod.metadata.uid) this.evicted.add(pod.metadata.uid);
  }

  wasEvicted(pod: Pod): boolean {
    return this.evicted.has(pod.metadata.uid);
  }

  private successorOf(pod: Pod): Pod {
    const vpa = this.targets.winnerFor(pod);
    const spec = vpa
      ? sizePod(pod, vpa, this.sizing.contextFor(pod), { kind: 'replacement' }).spec
      : pod.spec;
    return replacementOf({ ...pod, spec }, {}, this.targets.owners.chainOf(pod)[0]?.workload?.template);
  }

  private setHealthy(pod: Pod, isHealthy: boolean): void {
    const owner = controllerOf(pod)?.uid;
    if (!owner) return;
    const pods = this.healthy.get(owner) ?? new Set();
    if (isHealthy && !this.wasEvicted(pod)) this.healthy.set(owner, pods.add(pod.metadata.uid));
    else if (pods.delete(pod.metadata.uid) && pods.size === 0) this.healthy.delete(owner);
  }
}
