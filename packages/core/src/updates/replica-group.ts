import {
  availableAtMs,
  budgetsCovering,
  controllerOf,
  isLive,
  isReady,
  isTerminating,
  isUnschedulable,
  parseTime,
  type Pod,
  type PodDisruptionBudget,
  type Workload,
} from '../api/index.ts';
import { SECOND_MS } from '../units/index.ts';
import { isShortOfQuota } from './creation-failure.ts';
import { drainAmong } from './drain.ts';
import { firstGap, isSurplus, ordinalObstacle, ordinalOf } from './ordinals.ts';
import { mayBeDownFromResize } from './plain-growth.ts';
import { createdMs, isAvailable, runsToCompletion, uidOf } from './pod-state.ts';
import { awaitsRestart, resizeStateOf, type ResizeState } from './resize-state.ts';
import { rolloutOf, type Rollout } from './rollout.ts';
import { groupKeyOf } from './siblings.ts';
import type { Situation } from './snapshot.ts';
import { blockedStartIn, firstUnstartedIn } from './start-failure.ts';
import { survivorsObstacle } from './survivors.ts';
import type { Obstacle } from './verdict.ts';

/** How many of a controller's pods may be down at once. Always one at least. */
export function allowedDisruptions(replicas: number, tolerance: number): number {
  return Math.max(1, Math.trunc(replicas * tolerance));
}

/** The pods of one direct controller, and how many more of them may be disrupted. */
export class ReplicaGroup {
  /** Such as `ReplicaSet web-5d9c`. */
  readonly name: string;
  readonly owner: Workload | undefined;
  readonly replicas: number;
  readonly live: readonly Pod[];
  readonly rollout: Rollout | undefined;
  readonly hasUnschedulablePod: boolean;
  /** The drain of a node that runs one of its pods. */
  readonly drain: Obstacle | undefined;
  readonly blockedStart: Obstacle | undefined;
  /** Sought only under a back-off for a replacement that is not Ready. */
  readonly firstUnstarted: Pod | undefined;
  private readonly situation: Situation;
  /** Live, and neither being updated nor the awaited result of an update. */
  private readonly undisturbed: Set<Pod>;
  /** The same, and those whose resize is left to the kubelet. */
  private readonly steady: Set<Pod>;
  /** Ready, and disturbed only by a deferred or failed resize that may yet restart a container. */
  private readonly stalled: Set<Pod>;
  private readonly budgetsByLabels = new Map<string, PodDisruptionBudget[]>();
  /** The names of the pods that are being updated, or are next to be. */
  private readonly updating: Set<string>;
  private readonly leastReplicas: number | undefined;
  /** Undisturbed, Ready, and on a node that exists. */
  private readonly serving: Set<Pod>;
  /** The same, for the workload's `minReadySeconds`. */
  private readonly available: Set<Pod>;
  /** When the next of the others will have been Ready for that long. */
  readonly nextAvailableMs: number | undefined;
  private planned = 0;
  private isCalm: boolean | undefined;
  private ordinalGap: number | undefined;

  constructor(pods: readonly [Pod, ...Pod[]], situation: Situation) {
    const { snapshot, nowMs } = situation;
    const [first] = pods;
    const owners = snapshot.ownersOf?.(first) ?? [];
    const inFlight = snapshot.memory?.inFlight.filter(({ groupKey }) => groupKey === groupKeyOf(first)) ?? [];
    const evictions = inFlight.filter(({ kind }) => kind === 'evict');
    const evicted = new Set(evictions.map(({ podUid }) => podUid));
    const touched = new Set(inFlight.flatMap(({ podUid, replacementUid }) => [podUid, replacementUid]));
    const controller = controllerOf(first);

    this.situation = situation;
    this.name = controller ? `${controller.kind} ${controller.name}` : 'The workload';
    this.owner = owners[0];
    this.live = pods.filter((pod) => isLive(pod) && !evicted.has(uidOf(pod)) && !isSurplus(pod, this.owner));
    this.rollout = rolloutOf(first, situation);
    this.hasUnschedulablePod = this.live.some(isUnschedulable);
    this.drain = drainAmong(this.live, situation);
    this.blockedStart = blockedStartIn(this.live, nowMs);
    const hasFailed = situation.backOff?.reason === 'ReplacementNotReady';
    this.firstUnstarted = hasFailed ? firstUnstartedIn(this.live, situation) : undefined;
    // A controller that states no replica count is taken to want back every pod that is leaving.
    const unreplaced = evictions.filter(({ replacementUid }) => !replacementUid).length;
    const seen = (): number =>
      this.live.length + Math.max(unreplaced, withoutSuccessor(pods.filter(isTerminating), this.live));
    this.replicas = (runsToCompletion(first) ? undefined : owners[0]?.replicas) ?? seen();
    const steady = this.live.filter((pod) => !touched.has(uidOf(pod)));
    const resizing = steady.filter((pod) => isResizing(pod, nowMs));
    this.steady = new Set(steady);
    this.undisturbed = new Set(steady);
    for (const pod of resizing) this.undisturbed.delete(pod);
    this.stalled = new Set(resizing.filter((pod) => isReady(pod) && isRetried(resizeStateOf(pod, nowMs))));
    const restarting = resizing.filter((pod) => !this.stalled.has(pod));
    this.updating = new Set([
      ...inFlight.map(({ podName }) => podName),
      ...restarting.map(({ metadata }) => metadata.name),
    ]);
    this.leastReplicas = this.owner?.ordinals && snapshot.leastReplicasOf?.(first);
    const ready = [...this.undisturbed].filter(
      (pod) => isReady(pod) && !(pod.spec.nodeName && snapshot.isNodeGone?.(pod.spec.nodeName)),
    );
    const minReadySeconds = snapshot.target?.minReadySeconds;
    const fromMs = (pod: Pod): number => (minReadySeconds ? availableAtMs(pod, minReadySeconds) : 0);
    this.serving = new Set(ready);
    this.available = minReadySeconds
      ? new Set(ready.filter((pod) => isAvailable(pod, situation)))
      : this.serving;
    this.nextAvailableMs = ready
      .map(fromMs)
      .filter((atMs) => atMs > nowMs)
      .sort((a, b) => a - b)[0];
  }

  get hasPlannedDisruption(): boolean {
    return this.planned > 0;
  }

  /** None of its live pods is being updated, and each that has a node is Ready. */
  get isAtRest(): boolean {
    return (
      this.undisturbed.size === this.live.length &&
      this.live.every((pod) => isReady(pod) || !pod.spec.nodeName)
    );
  }

  /** Every replica has a node, none that is Ready is being updated, and none seems to be down from a resize. */
  get mayGrowPastTolerance(): boolean {
    const isNoHindrance = (pod: Pod): boolean =>
      isReady(pod) ? this.undisturbed.has(pod) : !mayBeDownFromResize(pod, this.situation);
    return (this.isCalm ??=
      this.live.length >= this.replicas &&
      !isShortOfQuota(this.owner) &&
      this.live.every((pod) => pod.spec.nodeName && isNoHindrance(pod)));
  }

  /** Its deferred or failed resize may restart a container at any moment, and its siblings can no longer cover for that. */
  cannotAffordResizeOf(pod: Pod): boolean {
    if (!this.stalled.has(pod)) return false;
    // A drain makes the very room that it waits for, and the kubelet then grants all such resizes at once.
    const downIfGranted = this.replicas - this.countedWith(pod).size;
    return downIfGranted > this.allowed || (this.drain ?? this.scaleDownObstacle(pod)) !== undefined;
  }

  private get allowed(): number {
    return allowedDisruptions(this.replicas, this.situation.settings.evictionTolerance);
  }

  private get gap(): number | undefined {
    if (!this.owner?.ordinals?.isOrdered) return undefined;
    return (this.ordinalGap ??= firstGap(this.owner, this.steady));
  }

  /** Those that cover the pod. Siblings share their labels, and a namespace may have thousands of budgets. */
  budgetsOf(pod: Pod): PodDisruptionBudget[] {
    const labels = JSON.stringify(pod.metadata.labels ?? {});
    const budgets =
      this.budgetsByLabels.get(labels) ?? budgetsCovering(pod, this.situation.snapshot.budgets ?? []);
    this.budgetsByLabels.set(labels, budgets);
    return budgets;
  }

  minReplicasObstacle(pod: Pod): Obstacle | undefined {
    const { snapshot, settings } = this.situation;
    const own = snapshot.vpa.spec.updatePolicy?.minReplicas ?? 0;
    const least = own > 0 ? own : settings.minReplicas;
    // In a rollout the new ReplicaSet is small, and its failing pod still needs its cure.
    const replicas = this.rollout ? Math.max(this.replicas, snapshot.target?.replicas ?? 0) : this.replicas;
    if (replicas < least) {
      const cure =
        replicas === 1 && snapshot.target?.kind === 'Deployment'
          ? 'Set updatePolicy.minReplicas to 1, resize in place, or annotate the VPA with snug.vpa/new-pod-first=true.'
          : 'Lower updatePolicy.minReplicas, or resize in place.';
      const count = `${replicas} ${replicas === 1 ? 'replica' : 'replicas'}`;
      return {
        reason: 'BelowMinReplicas',
        message: `${this.name} has ${count}, and minReplicas is ${least}. ${cure}`,
      };
    }
    if (!isReady(pod) || this.live.length - this.planned >= least) return undefined;
    return {
      reason: 'ToleranceReached',
      message: `The pod waits its turn: another pod of ${this.name} is missing or goes first, and minReplicas is ${least}.`,
    };
  }

  /** A Ready pod counts against the Ready ones. An unready pod is down already, but still takes its turn. */
  toleranceObstacle(pod: Pod): Obstacle | undefined {
    if (!this.undisturbed.has(pod) && !isReady(pod)) return undefined;
    const { allowed } = this;
    // Stalled resizes may all restart at once as it is. Counted against one another, none would ever be mended.
    const peers = this.stalled.has(pod) ? this.stalled.size : 0;
    const counted = this.countedWith(pod);
    const up = counted.size + peers;
    const upAfterwards = up - (counted.has(pod) || peers > 0 ? 1 : 0);
    if (upAfterwards >= this.replicas - allowed) return this.scaleDownObstacle(pod);
    return {
      reason: 'ToleranceReached',
      message: `${this.name} may have ${allowed} of ${this.replicas} pods down at once, and has ${this.replicas - up} missing, unready${counted.size < this.serving.size ? ', within minReadySeconds' : ''} or next to be updated.`,
      untilMs: this.nextAvailableMs,
    };
  }

  /** Pods that keep restarting never get past `minReadySeconds`, and must still have their turn. */
  private countedWith(pod: Pod): ReadonlySet<Pod> {
    if (!isReady(pod)) return this.undisturbed;
    return this.available.has(pod) ? this.available : this.serving;
  }

  private scaleDownObstacle(pod: Pod): Obstacle | undefined {
    const { owner, leastReplicas, updating, situation } = this;
    if (!owner || leastReplicas === undefined || !isReady(pod)) return undefined;
    const allowedOf = (replicas: number): number =>
      allowedDisruptions(replicas, situation.settings.evictionTolerance);
    // As in the tolerance, stalled resizes hold up every other, but not one another.
    const stalled = this.stalled.has(pod) ? [] : [...this.stalled].map(({ metadata }) => metadata.name);
    return survivorsObstacle(
      pod.metadata.name,
      new Set([...updating, ...stalled]),
      owner,
      leastReplicas,
      allowedOf,
    );
  }

  orderObstacle(pod: Pod): Obstacle | undefined {
    const { owner, gap } = this;
    return owner && gap !== undefined ? ordinalObstacle(pod, owner, gap) : undefined;
  }

  /** Its StatefulSet creates no later pod until this one is Ready. */
  isAwaitedInOrder(pod: Pod): boolean {
    return ordinalOf(pod) === this.gap;
  }

  /** Counts a planned action against the pods that are decided after it. */
  disrupt(pod: Pod): void {
    this.planned++;
    if (isReady(pod)) this.isCalm = false;
    this.updating.add(pod.metadata.name);
    this.ordinalGap = undefined;
    this.steady.delete(pod);
    this.stalled.delete(pod);
    this.undisturbed.delete(pod);
    this.serving.delete(pod);
    this.available.delete(pod);
  }
}

/** A pod that hangs in its termination is no longer missed once another has come since. */
function withoutSuccessor(leaving: readonly Pod[], live: readonly Pod[]): number {
  const deletedMs = ({ metadata }: Pod): number =>
    (parseTime(metadata.deletionTimestamp) ?? 0) - (metadata.deletionGracePeriodSeconds ?? 0) * SECOND_MS;
  if (leaving.length === 0) return 0;
  const latestMs = Math.max(...leaving.map(deletedMs));
  return leaving.length - live.filter((pod) => createdMs(pod) >= latestMs).length;
}

/** A resize that only waits disturbs nothing, unless it may restart a container at any moment. */
function isResizing(pod: Pod, nowMs: number): boolean {
  const state = resizeStateOf(pod, nowMs);
  return state?.reason === 'ResizeInProgress' || (isRetried(state) && awaitsRestart(pod));
}

/** A kubelet gives up only on a size that its node could never hold. */
function isRetried(state: ResizeState | undefined): boolean {
  return state?.reason === 'ResizeDeferred' || state?.hasFailed === true;
}
