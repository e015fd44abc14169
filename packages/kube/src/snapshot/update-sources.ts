import { isKwokNode, keyOf, namespaceOf, parseTime } from '@snug/core/api';
import type { FeatureGates, Node, Pod, PodDisruptionBudget, Vpa } from '@snug/core/api';
import { findPlaceAfterEviction, Misfits } from '@snug/core/fit';
import { hasTaint, REMOVAL_TAINT } from '@snug/core/node-groups';
import { SECOND_MS } from '@snug/core/units';
import { losesResizes, type UpdateSnapshot } from '@snug/core/updates';
import { Cache } from '../cache/cache.ts';
import type { Index } from '../cache/store.ts';
import { FitFeed, type LinkContext } from '../fit/index.ts';
import { onceForSiblings } from '../owners/once-for-siblings.ts';
import { PodTargets } from '../owners/pod-targets.ts';
import { SizingSources, type AdmissionLease } from '../sizing/index.ts';
import { slimBudget } from '../slim/cluster.ts';
import { API } from '../transport/resources.ts';

// The cluster autoscaler's, which `snug nodes` shares, and Karpenter's, present and former.
const DRAIN_TAINTS = [REMOVAL_TAINT, 'karpenter.sh/disrupted', 'karpenter.sh/disruption'];

/** The caches behind `planUpdates`, for the updater and for every explanation of it. They start at once. */
export class UpdateSources {
  readonly targets: PodTargets;
  readonly fit: FitFeed;
  readonly sizing: SizingSources;
  readonly budgets: Cache<PodDisruptionBudget>;
  private readonly budgetsIn: Index<PodDisruptionBudget>;

  constructor(
    context: LinkContext,
    gates: FeatureGates,
    admissionLease: AdmissionLease = { namespace: context.ownNamespace },
  ) {
    this.targets = new PodTargets(context);
    const { owners, pods } = this.targets;
    this.fit = new FitFeed(context, { pods });
    this.sizing = new SizingSources(context, {
      owners,
      gates,
      pods,
      snapshot: this.fit.snapshot,
      admissionLease,
    });
    this.budgets = new Cache(context, { resource: API.podDisruptionBudgets, slim: slimBudget });
    this.budgetsIn = this.budgets.index(namespaceOf);
  }

  /** Why a snapshot may be stale, or undefined while every watch is live. */
  get problem(): string | undefined {
    return this.targets.problem ?? this.fit.problem ?? this.sizing.problem ?? this.budgets.problem;
  }

  async synced(): Promise<void> {
    await Promise.all([this.targets, this.fit, this.sizing, this.budgets].map((source) => source.synced()));
  }

  /** For one plan, which must be made at once. */
  snapshotOf(vpa: Vpa): UpdateSnapshot {
    const { targets, fit, sizing } = this;
    const isNode = (name: string | undefined, test: (node: Node) => boolean): boolean => {
      const node = fit.nodes.get(name ?? '');
      return node !== undefined && test(node);
    };
    const misfits = new Misfits(fit.snapshot);
    return {
      ...workloadSnapshotOf(targets, vpa),
      sizingContextOf: (pod) => sizing.contextFor(pod),
      leastReplicasOf: (pod) => sizing.leastReplicasOf(pod),
      budgets: this.budgetsIn(namespaceOf(vpa)),
      place: (replacement) => findPlaceAfterEviction(fit.snapshot, replacement, misfits),
      isDraining: (nodeName) => isNode(nodeName, (node) => DRAIN_TAINTS.some((key) => hasTaint(node, key))),
      drainedSinceMs: (nodeName) => taintedForRemovalAtMs(fit.nodes.get(nodeName)),
      cordonedAtMs: (nodeName) => cordonedAtMs(fit.nodes.get(nodeName)),
      isNodeGone: (nodeName) => fit.nodes.isReadable && !fit.nodes.get(nodeName),
      isNodeUnreachable: (nodeName) => isNode(nodeName, isUnreachable),
      losesResizes: (nodeName) => isNode(nodeName, losesResizes),
      // A pod without a node has inherited its usage, and must pass it on.
      isSimulated: ({ spec: { nodeName } }) => !nodeName || isNode(nodeName, isKwokNode),
    };
  }
}

/** The cluster autoscaler and `snug nodes` give the time as the taint's value, in seconds. */
function taintedForRemovalAtMs(node: Node | undefined): number | undefined {
  const value = node?.spec?.taints?.find(({ key }) => key === REMOVAL_TAINT)?.value;
  return Number(value) * SECOND_MS || undefined;
}

function cordonedAtMs(node: Node | undefined): number | undefined {
  if (!node?.spec?.unschedulable) return undefined;
  return parseTime(
    node.spec.taints?.find(({ key }) => key === 'node.kubernetes.io/unschedulable')?.timeAdded,
  );
}

function isUnreachable({ status }: Node): boolean {
  return status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'Unknown') ?? false;
}

/** The part of a snapshot that needs nothing from beyond the VPA's namespace. */
export function workloadSnapshotOf(targets: PodTargets, vpa: Vpa): UpdateSnapshot {
  const pods: Pod[] = [];
  let winner: Vpa | undefined;
  const claimOn = onceForSiblings((pod) => {
    const claimant = targets.winnerFor(pod, vpa);
    return { claimant, isWon: claimant && keyOf(claimant) === keyOf(vpa) };
  });
  for (const pod of targets.podsOf(vpa)) {
    const { claimant, isWon } = claimOn(pod);
    if (isWon) pods.push(pod);
    else winner ??= claimant;
  }
  const target = targets.targetOf(vpa);
  return {
    vpa,
    pods,
    overruledBy: pods.length === 0 ? winner?.metadata.name : undefined,
    target: 'metadata' in target ? target : undefined,
    isTargetUnread:
      'metadata' in target ? targets.owners.isStale(target) : target.kind === 'pending' || target.isPassing,
    ownersOf: (pod) => targets.owners.chainOf(pod).flatMap(({ workload }) => workload ?? []),
  };
}
