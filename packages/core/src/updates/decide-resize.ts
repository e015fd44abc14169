import { firstStatusEndMs, formatTime, isReady, recommendationFor, type Pod } from '../api/index.ts';
import { wantsNewPodFirst } from '../holds/index.ts';
import type { ContainerSizing, PodSizing } from '../sizing/index.ts';
import { amountsOf, RESOURCES } from '../units/index.ts';
import { changesOf, describeChanges, raisesRequest } from './changes.ts';
import { isShortOfQuota } from './creation-failure.ts';
import { isDueOnlyAfterBoost } from './kept-boost.ts';
import { lostResizeOf } from './lost-resize.ts';
import { isCure, type Due } from './need.ts';
import { isPlainGrowth } from './plain-growth.ts';
import { hasWorkToLose } from './pod-state.ts';
import { refusalOf } from './refused-sizes.ts';
import type { ReplicaGroup } from './replica-group.ts';
import { resizedAtMs, resizeStateOf, restartsOnResize, supportsResize } from './resize-state.ts';
import type { ResizeState } from './resize-state.ts';
import type { Situation } from './snapshot.ts';
import { tightLimitObstacle } from './tight-limit.ts';
import { undoneResizeOf } from './undone-resize.ts';
import type { Decision, Obstacle } from './verdict.ts';

// The kubelet counts the page cache too, so a limit that only takes a target's margin may well do.
const USUAL_MARGIN = 1.15;

/** Waiting will not help: only a new pod can have this size. */
export type CannotResize = Obstacle & { kind: 'cannot' };

export function decideResize(
  pod: Pod,
  sizing: PodSizing,
  need: Due,
  group: ReplicaGroup,
  situation: Situation,
): Decision | CannotResize {
  const { snapshot, nowMs } = situation;
  const { name } = pod.metadata;
  const state = resizeStateOf(pod, nowMs);
  if (state && !isWorthAskingAgain(pod, sizing, state)) return awaitResize(pod, state, nowMs);
  if (!sizing.differs && need.reason !== 'BoostEnded')
    return awaitResize(pod, { reason: 'ResizeInProgress' }, nowMs);

  if (!supportsResize(pod)) {
    const message = `Node ${pod.spec.nodeName} cannot resize pod ${name} in place: that needs Kubernetes 1.33 and Linux, or "snug kubelet" on kwok.`;
    const untilMs = firstStatusEndMs(pod);
    const reason = 'ResizeUnsupported';
    return nowMs < untilMs ? { kind: 'wait', reason, message, untilMs } : { kind: 'cannot', reason, message };
  }
  if (sizing.changesQos) {
    const message = `The new size would change pod ${name}'s QoS class, which a resize cannot do.`;
    return { kind: 'cannot', reason: 'QosClassWouldChange', message };
  }
  if (sizing.refusal) {
    const message = `The resize would be refused: ${sizing.refusal.message}.`;
    // A LimitRange that came after the pod may refuse its present size, and still pass its template.
    const kind = sizing.refusal.reason === 'ResourceQuota' ? 'wait' : 'cannot';
    return { kind, reason: 'ReplacementWouldBeRefused', message };
  }
  const tightLimit = tightLimitObstacle(pod, sizing, need);
  if (tightLimit) return { kind: 'wait', ...tightLimit };
  const changes = changesOf(sizing.containers);
  const refusal = refusalOf(pod, need.changes, snapshot);
  if (refusal) return { kind: refusal.reason === 'SizeDenied' ? 'wait' : 'cannot', ...refusal };
  const undone = undoneResizeOf(pod, changes, situation);
  if (undone) return { kind: 'wait', ...undone };
  if (pod.spec.nodeName && snapshot.losesResizes?.(pod.spec.nodeName)) {
    const lost = lostResizeOf(pod, changes, need.reason === 'OutOfMemory', nowMs);
    if (lost) return lost;
  }
  const restarts = restartsOnResize(pod, changes);
  // A container that keeps being killed restarts anyway.
  if (restarts && hasWorkToLose(pod) && need.reason !== 'OutOfMemory') {
    const message = `The resize would restart a container of a Job's pod, which loses its work and counts against backoffLimit; the next pod is sized (${describeChanges(changes)}).`;
    return { kind: 'keep', reason: 'RunsToCompletion', message };
  }
  const obstacle = disruptionObstacle(pod, restarts, need, group, situation);
  if (obstacle) {
    const canSurge =
      obstacle.reason === 'BelowMinReplicas' && group.replicas === 1 && wantsNewPodFirst(snapshot.vpa);
    return { kind: canSurge ? 'cannot' : 'wait', ...obstacle };
  }
  const resizes = sizing.containers
    .filter(({ write }) => write.requests ?? write.limits)
    .map(({ name, list, write }) => ({ name, list, resources: write }));
  return { kind: 'resize', reason: need.reason, message: describeChanges(changes), resizes };
}

/** Holds back an eviction for what our own open resize is about to mend, or for what a replacement could not mend either. */
export function openResizeObstacle(
  pod: Pod,
  sizing: PodSizing,
  need: Due,
  situation: Situation,
): Obstacle | undefined {
  const { nowMs } = situation;
  const state = isCure(pod, need) ? undefined : resizeStateOf(pod, nowMs);
  if (!state) return undefined;
  const isOurs = resizedAtMs(pod) !== undefined;
  const { kind, ...obstacle } = awaitResize(pod, state, nowMs);
  if (isOurs && kind === 'wait' && state.reason === 'ResizeInProgress') return obstacle;
  // The kubelet's word on the usage holds whoever asked.
  const refusesMemory = state.hasFailed && /memory/i.test(state.detail ?? '');
  const overused = refusesMemory && sizing.containers.find((each) => isCappedBelowNeed(each, situation));
  if (overused) {
    const message = `Container ${overused.name} uses more memory than maxAllowed leaves as its limit, so a replacement would probably be OOM-killed. Raise maxAllowed, or delete the pod.`;
    return { reason: 'ReplacementTooSmall', message };
  }
  if (!isOurs || !isDueOnlyAfterBoost(pod, sizing, situation)) return undefined;
  return {
    ...obstacle,
    message: `Pod ${pod.metadata.name} cannot give back its CPU, and a replacement would start with a boost again.`,
  };
}

/** With the kubelet's refusal of that limit, both the history and the present say that it is too low. */
function isCappedBelowNeed({ name, current, next }: ContainerSizing, { snapshot }: Situation): boolean {
  const { target, uncappedTarget } = recommendationFor(snapshot.vpa, name) ?? {};
  const [capped = 0, needed = 0] = [target, uncappedTarget].map((each) => amountsOf(each).memory);
  const limit = next.limits.memory ?? Infinity;
  return capped < needed && limit < Math.min(needed / USUAL_MARGIN, current.limits.memory ?? Infinity);
}

function disruptionObstacle(
  pod: Pod,
  restarts: boolean,
  need: Due,
  group: ReplicaGroup,
  { settings }: Situation,
): Obstacle | undefined {
  // Resizing a pod that serves nothing takes nothing away.
  if (!isReady(pod)) return undefined;
  // A sibling may be Pending for want of the very CPU that a boost holds.
  const endsBoost = need.reason === 'BoostEnded';
  if (!restarts) {
    const isExempt = settings.inPlaceSkipsTolerance || endsBoost || makesRoomForSibling(need, group);
    const turn = isExempt ? undefined : group.toleranceObstacle(pod);
    return turn && isPlainGrowth(pod, need.changes) && group.mayGrowPastTolerance ? undefined : turn;
  }
  if (group.blockedStart) return group.blockedStart;
  const tooFew = endsBoost ? undefined : group.minReplicasObstacle(pod);
  if (tooFew?.reason !== 'BelowMinReplicas') return tooFew ?? group.toleranceObstacle(pod) ?? group.drain;
  return {
    ...tooFew,
    message: `The resize would restart a container, by its resizePolicy. ${tooFew.message}`,
  };
}

/** The pod that uses up the tolerance may be waiting for this very room. Such shrinks go one at a time. */
function makesRoomForSibling({ changes }: Due, group: ReplicaGroup): boolean {
  const isCrowded = group.hasUnschedulablePod || isShortOfQuota(group.owner);
  return isCrowded && group.isAtRest && !changes.some(raisesRequest);
}

function awaitResize(
  pod: Pod,
  state: ResizeState,
  nowMs: number,
): (Obstacle & { kind: 'wait' }) | CannotResize {
  const { reason, detail, stuckAtMs, recheckAtMs } = state;
  const phrase = {
    ResizeInProgress: 'is under way',
    ResizeDeferred: 'is deferred',
    ResizeInfeasible: 'is infeasible',
  };
  const message = `The resize of pod ${pod.metadata.name} ${phrase[reason]}${detail ? ` (${detail})` : ''}.`;
  if (stuckAtMs === undefined) return { kind: 'wait', reason, message, untilMs: recheckAtMs };
  if (nowMs >= stuckAtMs) return { kind: 'cannot', reason, message };
  return {
    kind: 'wait',
    reason,
    message: `${message} It counts as stuck from ${formatTime(stuckAtMs)}.`,
    untilMs: stuckAtMs,
  };
}

/** A node that is short of room may still grant less. After a failure, more may be the cure too. */
function isWorthAskingAgain(pod: Pod, sizing: PodSizing, { reason, hasFailed }: ResizeState): boolean {
  if (reason === 'ResizeInProgress') return false;
  return hasFailed ? sizing.differs : asksForLess(pod, sizing);
}

function asksForLess(pod: Pod, sizing: PodSizing): boolean {
  return sizing.containers.some(({ list, index, next }) => {
    const asked = amountsOf(pod.spec[list]?.[index]?.resources?.requests);
    return RESOURCES.some((resource) => (next.requests[resource] ?? 0) < (asked[resource] ?? 0));
  });
}
