import { awaitedGroupOf, modeOf, type Pod } from '../api/index.ts';
import type { UserHold } from '../holds/index.ts';
import { resizesInPlace, sizeFor, skipsResize, type Assessment } from './assess.ts';
import { describeChanges } from './changes.ts';
import { decideEviction } from './decide-eviction.ts';
import { growthInStuckRollout, rolloutObstacle } from './decide-in-rollout.ts';
import { decideResize } from './decide-resize.ts';
import { needOf, type Due } from './need.ts';
import { uidOf } from './pod-state.ts';
import { refusalOf } from './refused-sizes.ts';
import type { ReplicaGroup } from './replica-group.ts';
import type { Situation } from './snapshot.ts';
import type { Decision, Obstacle } from './verdict.ts';
import { decideWithdrawal } from './withdrawal.ts';

const MAY_INTERRUPT_A_TRIAL = new Set<Due['reason'] | undefined>([
  'OutOfMemory',
  'Unschedulable',
  'BoostEnded',
]);

// These rule out one size, or one way of making the change, and another may be left.
const PARTIAL_SETBACKS = new Set<Obstacle['reason'] | undefined>([
  'ResizeRefused',
  'SizeDenied',
  'NewPodFirstImpossible',
]);

export interface Surroundings {
  group: ReplicaGroup;
  hold: UserHold | undefined;
  isProven: boolean;
}

/** Chooses between keeping, waiting, resizing and evicting one assessed pod. */
export function decide(
  { pod, sizing, need, lesserResize }: Assessment,
  surroundings: Surroundings,
  situation: Situation,
): Decision {
  const { snapshot } = situation;
  const { group, hold, isProven } = surroundings;
  const inPlace = resizesInPlace(snapshot.vpa);
  const ownCall = ownCallObstacle(pod, need.isDue ? need : undefined, situation);
  if (ownCall) return { kind: 'wait', untilMs: need.isDue ? undefined : need.untilMs, ...ownCall };
  const withdrawal = decideWithdrawal({ pod, sizing, need }, surroundings, situation);
  const setback =
    withdrawal &&
    (need.isDue ? refusalOf(pod, need.changes, snapshot) : snapshot.memory?.setbacks.get(uidOf(pod)));
  if (withdrawal && !setback) return withdrawal;
  // The kubelet may still grant that resize, so the pod is neither up to date nor at rest.
  if (setback?.isWithdrawal && (!need.isDue || hold)) {
    const { reason, message, untilMs } = setback;
    return { kind: 'wait', reason, message: `An open resize could not be taken back. ${message}`, untilMs };
  }
  if (!need.isDue) {
    const untilMs = setback?.untilMs ?? need.untilMs;
    return { kind: 'keep', reason: need.reason, message: need.message, untilMs };
  }
  const obstacle =
    holdObstacle(hold, need) ??
    targetObstacle(need, situation) ??
    nodeObstacle(pod, situation) ??
    nodeGroupObstacle(pod, need, situation);
  if (obstacle) return { kind: 'wait', ...obstacle };
  if (!sizing) throw new Error(`Pod ${pod.metadata.name} is due without having been sized`);
  const rollout = rolloutObstacle(pod, need, group, situation);
  if (rollout) {
    const mayResize = inPlace && !lesserResize;
    const growth = mayResize ? growthInStuckRollout(pod, sizing, need, group, situation) : undefined;
    return growth ?? { kind: 'wait', ...rollout };
  }
  if (!inPlace && need.reason !== 'BoostEnded')
    return decideEviction({ pod, sizing, need, group, isProven }, situation);

  const mayEvict = modeOf(snapshot.vpa) === 'InPlaceOrRecreate' && need.reason !== 'BoostEnded';
  const resize =
    mayEvict && (lesserResize || skipsResize(pod, snapshot.vpa))
      ? undefined
      : decideResize(pod, sizing, need, group, situation);
  if (resize && resize.kind !== 'cannot') return resize;
  if (resize && !mayEvict) return { ...resize, kind: 'wait' };

  const replacement = sizeFor(pod, { kind: 'replacement' }, situation);
  const replacementNeed = needOf(pod, replacement, situation);
  if (!replacementNeed.isDue) return { ...(resize ?? replacementNeed), kind: resize ? 'wait' : 'keep' };
  const eviction = decideEviction(
    { pod, sizing: replacement, need: replacementNeed, group, isProven },
    situation,
  );
  if (!resize) return eviction;
  const message =
    eviction.kind === 'wait' || eviction.kind === 'keep'
      ? `${resize.message} ${eviction.message}`
      : `${eviction.message}; not in place: ${resize.reason}`;
  return { ...eviction, message };
}

/** Our own latest call for this pod: not yet seen in the caches, awaiting its outcome, or failed. */
function ownCallObstacle(pod: Pod, need: Due | undefined, { snapshot }: Situation): Obstacle | undefined {
  const uid = uidOf(pod);
  const { name } = pod.metadata;
  const setback = snapshot.memory?.setbacks.get(uid);
  const inFlight = snapshot.memory?.inFlight ?? [];
  for (const { podUid, replacementUid, changes, availableAtMs, doubtfulSinceMs } of inFlight) {
    if (podUid === uid) {
      // Calls that keep failing must not look like progress.
      if (doubtfulSinceMs !== undefined && setback && (need || setback.isWithdrawal)) return setback;
      const change = changes.length > 0 ? ` (${describeChanges(changes)})` : '';
      return { reason: 'Updating', message: `Updating pod ${name}${change}.` };
    }
    if (replacementUid === uid && !MAY_INTERRUPT_A_TRIAL.has(need?.reason)) {
      const goal = availableAtMs ? 'stay Ready for its minReadySeconds' : 'be Ready';
      return { reason: 'Updating', message: `Waiting for the new pod ${name} to ${goal}.` };
    }
  }
  return !need || PARTIAL_SETBACKS.has(setback?.reason) ? undefined : setback;
}

function targetObstacle({ reason }: Due, { snapshot }: Situation): Obstacle | undefined {
  if (!snapshot.isTargetUnread || reason === 'BoostEnded') return undefined;
  const message = snapshot.target
    ? "The latest read of the target failed, so its number of replicas may be out of date. The updater's log has the cause."
    : 'The target is being read, for its number of replicas.';
  return { reason: 'ReadingTarget', message };
}

/** Without its kubelet, a pod is neither resized nor ended, and waiting for that would hold up its siblings. */
function nodeObstacle({ metadata, spec: { nodeName } }: Pod, { snapshot }: Situation): Obstacle | undefined {
  if (!nodeName || !(snapshot.isNodeUnreachable?.(nodeName) || snapshot.isNodeGone?.(nodeName)))
    return undefined;
  return {
    reason: 'NodeUnreachable',
    message: `Pod ${metadata.name} is left alone while node ${nodeName} does not report.`,
  };
}

/** The overall figures are those of the majority, and may be far off for this group. */
function nodeGroupObstacle(pod: Pod, need: Due, { snapshot }: Situation): Obstacle | undefined {
  const isUnhurried = need.reason !== 'OutOfMemory' && need.reason !== 'BoostEnded';
  if (!snapshot.vpa.status?.nodeGroups || !isUnhurried || pod.status?.phase !== 'Running') return undefined;
  const value = awaitedGroupOf(snapshot.vpa, snapshot.sizingContextOf?.(pod).nodeLabels);
  if (value === undefined) return undefined;
  const message = `Node group ${JSON.stringify(value)} has no usage yet, so pod ${pod.metadata.name} keeps its size.`;
  return { reason: 'AwaitingNodeGroup', message };
}

function holdObstacle(hold: UserHold | undefined, { reason, changes }: Due): Obstacle | undefined {
  if (!hold) return undefined;
  const isWindow = hold.reason === 'OutsideChangeWindow';
  if (reason === 'BoostEnded' && (isWindow || hold.reason === 'Learning')) return undefined;
  if (isWindow && (reason === 'Unschedulable' || (reason === 'OutOfMemory' && hold.yieldsToOom)))
    return undefined;
  return {
    reason: hold.reason,
    message: `${hold.message} Due: ${describeChanges(changes)}.`,
    untilMs: hold.untilMs,
  };
}
