import { keyOf, modeOf, namespaceOf } from '@snug/core/api';
import type { Node, Pod, PodDisruptionBudget, Vpa, Workload } from '@snug/core/api';
import { replacementOf, type FitSnapshot } from '@snug/core/fit';
import { forNewPods } from '@snug/core/holds';
import { podOfDaemonSet, type DrainContext, type ScalingSettings } from '@snug/core/node-groups';
import {
  readSizingRecord,
  sizePod,
  withoutBoost,
  type PodSizing,
  type SizingContext,
} from '@snug/core/sizing';
import { API, Cache, slimBudget, Targets, type Index } from '@snug/kube';
import { FitFeed } from '@snug/kube/fit';
import { SizingSources } from '@snug/kube/sizing';
import type { NodesContext } from './context.ts';
import { ReplicaHealth } from './replica-health.ts';

const NO_NODE = '';
/** Once its VPA is gone, a pod comes back as its template has it. */
const NO_VPA: Vpa = { metadata: { name: '' }, spec: { updatePolicy: { updateMode: 'Off' } } };

/** The caches that scaling decides from. */
export class ClusterView {
  readonly feed: FitFeed;
  readonly podsOn: Index<Pod>;
  readonly health: ReplicaHealth;
  private readonly targets: Targets;
  private readonly sizing: SizingSources;
  private readonly caches: { problem: string | undefined; synced(): Promise<void> }[];
  private readonly budgetsIn: Index<PodDisruptionBudget>;

  constructor(
    roleContext: NodesContext,
    private readonly settings: ScalingSettings,
  ) {
    const context = { ...roleContext, scope: {} };
    this.feed = new FitFeed(context);
    const { pods, snapshot } = this.feed;
    this.podsOn = pods.index((pod) => pod.spec.nodeName ?? NO_NODE);
    const budgets = new Cache(context, { resource: API.podDisruptionBudgets, slim: slimBudget });
    this.budgetsIn = budgets.index(namespaceOf);

    this.targets = new Targets(context);
    const { owners } = this.targets;
    this.health = new ReplicaHealth(pods, owners, this.feed.nodes);
    this.sizing = new SizingSources(context, {
      owners,
      gates: context.gates,
      snapshot,
      pods,
      admissionLease: { namespace: context.ownNamespace },
    });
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

  /** With their templates at the size that admission gives. */
  get daemonSets(): Workload[] {
    return this.sizing
      .daemonSets()
      .sort((a, b) => keyOf(a).localeCompare(keyOf(b)))
      .map((each) => this.asAdmitted(each));
  }

  async synced(): Promise<void> {
    await Promise.all(this.caches.map((cache) => cache.synced()));
  }

  drainContext(): DrainContext & { snapshot: FitSnapshot } {
    const { settings, budgetsIn, feed } = this;
    const sizings = new Map<Pod, PodSizing | undefined>();
    const sizingOf = (pod: Pod): PodSizing | undefined => {
      if (!sizings.has(pod)) sizings.set(pod, this.sizingOf(pod));
      return sizings.get(pod);
    };
    return {
      settings,
      budgetsIn,
      snapshot: feed.snapshot,
      nowMs: Date.now(),
      controller: (reference) => this.health.of(reference),
      unplaced: this.health.unplaced,
      awaitsSuccessor: (pod) => this.health.awaitsSuccessor(pod),
      isSuccessorStranded: (pod) => this.health.isSuccessorStranded(pod),
      quotasIn: this.sizing.quotasIn,
      sizingOf,
      successorOf: (pod) => this.successorOf(pod, sizingOf(pod)),
    };
  }

  /** Once any startup boost has ended. */
  settledSuccessorOf(pod: Pod): Pod {
    const context = this.sizing.contextFor(pod);
    return this.successorOf(pod, this.sizingOf(pod, withoutBoost(context)));
  }

  isSizedByNode(pod: Pod): boolean {
    const vpa = this.targets.winnerFor(pod);
    return vpa?.status?.nodeGroups !== undefined && modeOf(forNewPods(vpa, Date.now())) !== 'Off';
  }

  private sizingOf(pod: Pod, context?: SizingContext): PodSizing | undefined {
    const wasSized = pod.metadata.annotations?.['vpaUpdates'] ?? readSizingRecord(pod);
    const vpa = this.targets.winnerFor(pod) ?? (wasSized ? NO_VPA : undefined);
    return (
      vpa &&
      sizePod(pod, forNewPods(vpa, Date.now()), context ?? this.sizing.contextFor(pod), {
        kind: 'replacement',
      })
    );
  }

  private successorOf(pod: Pod, sizing: PodSizing | undefined): Pod {
    const { spec } = sizing ?? pod;
    return replacementOf({ ...pod, spec }, {}, this.targets.owners.chainOf(pod)[0]?.workload?.template);
  }

  private asAdmitted(daemonSet: Workload): Workload {
    const pod = podOfDaemonSet(daemonSet);
    const vpa = pod && this.targets.winnerFor(pod);
    if (!pod || !vpa) return daemonSet;
    const { spec } = sizePod(
      pod,
      forNewPods(vpa, Date.now()),
      withoutBoost(this.sizing.contextForNew(pod, [])),
      {
        kind: 'creation',
      },
    );
    return { ...daemonSet, template: { ...daemonSet.template, spec } };
  }
}
