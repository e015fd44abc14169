import { formatTime, groupOf, isLive, isReady, keyOf, type Pod } from '../api/index.ts';
import { pinnedNodeName } from '../fit/index.ts';
import { wantsNewPodFirst } from '../holds/index.ts';
import { shortLinesFor, type PodSizing } from '../sizing/index.ts';
import { forgottenAtMs, overwriteAtCreation } from './back-off.ts';
import { budgetObstacle, holdsGrant } from './budgets.ts';
import { describeChanges, lowersRequest, raisesRequest, startingChangesOf } from './changes.ts';
import { isShortOfQuota, whyNotCreated } from './creation-failure.ts';
import { openResizeObstacle } from './decide-resize.ts';
import { drainOf } from './drain.ts';
import { keptBoostObstacle } from './kept-boost.ts';
import { isCure, needOf, type Due } from './need.ts';
import { placedReplacement } from './placed-replacement.ts';
import { createdMs, runsToCompletion, uidOf } from './pod-state.ts';
import { replacementObstacle } from './replacement-checks.ts';
import type { ReplicaGroup } from './replica-group.ts';
import type { Situation, UpdateSnapshot } from './snapshot.ts';
import type { Decision, Obstacle } from './verdict.ts';

export interface Candidate {
  pod: Pod;
  /** What admission would give its replacement. */
  sizing: PodSizing;
  need: Due;
  group: ReplicaGroup;
  /** A sibling already runs at its target, so replacements are known to work. */
  isProven: boolean;
}

/** Evicts only if the replacement will be patched, accepted and placed, and the workload can spare the pod. */
export function decideEviction(candidate: Candidate, situation: Situation): Decision {
  const { pod, need, group } = candidate;
  const { snapshot } = situation;
  if (runsToCompletion(pod)) {
    const message = `A Job's pod is never evicted; the next one is sized (${describeChanges(need.changes)}).`;
    return { kind: 'keep', reason: 'RunsToCompletion', message };
  }
  const isAlone = wantsNewPodFirst(snapshot.vpa) && group.replicas === 1;
  const kind = isAlone && isReady(pod) ? 'surge' : 'evict';
  const obstacle =
    openResizeObstacle(pod, candidate.sizing, need, situation) ??
    keptBoostObstacle(pod, candidate.sizing, situation) ??
    (isCure(pod, need) ? undefined : group.blockedStart) ??
    missingPodObstacle(candidate, situation) ??
    unstartedPodObstacle(candidate, situation) ??
    backOffObstacle(candidate, situation) ??
    replacementObstacle(kind, candidate, snapshot) ??
    (kind === 'surge' ? surgeObstacle(pod, situation) : disruptionObstacle(candidate, isAlone, situation));
  return obstacle ? { kind: 'wait', ...obstacle } : decidePlacement(kind, candidate, situation);
}

/** Whatever refused the last replacement would refuse the next, and each try would cost another pod. */
function missingPodObstacle(candidate: Candidate, { backOff, snapshot }: Situation): Obstacle | undefined {
  const { pod, group } = candidate;
  if (backOff?.reason !== 'ReplacementNotReady' || !isReady(pod)) return undefined;
  const [live, wanted] =
    backOff.livePods === undefined
      ? [group.live.length, group.replicas]
      : [snapshot.pods.filter(isLive).length, backOff.livePods];
  if (live >= wanted || freesQuota(candidate, snapshot)) return undefined;
  const untilMs = forgottenAtMs(backOff);
  const message = `${backOff.message} ${group.name} has ${live} of ${wanted} pods, so no other goes before ${formatTime(untilMs)}.${whyNotCreated(snapshot.target)}`;
  return { reason: backOff.reason, message, untilMs };
}

/** The same goes for whatever keeps the last replacement from getting Ready. */
function unstartedPodObstacle({ pod, group }: Candidate, { backOff }: Situation): Obstacle | undefined {
  if (backOff?.reason !== 'ReplacementNotReady' || !isReady(pod)) return undefined;
  const stuck = group.firstUnstarted;
  if (!stuck || createdMs(stuck) > backOff.sinceMs) return undefined;
  const untilMs = forgottenAtMs(backOff);
  const message = `${backOff.message} Until pod ${stuck.metadata.name} stays Ready, no other goes before ${formatTime(untilMs)}.`;
  return { reason: backOff.reason, message, untilMs: group.nextAvailableMs ?? untilMs };
}

/** Smaller pods are what would let the missing one start. Once the quota has room for it, the cause lies elsewhere. */
function freesQuota({ pod, sizing, need, group }: Candidate, snapshot: UpdateSnapshot): boolean {
  if (!isShortOfQuota(group.owner) || need.changes.some(({ from = 0, to }) => to >= from)) return false;
  const short = shortLinesFor(sizing.spec, snapshot.sizingContextOf?.(pod).quotas);
  const isFreed = ({ resource, side }: (typeof short)[number]): boolean =>
    need.changes.some((change) => change.resource === resource && `${change.of}s` === side);
  return short.length > 0 && short.every(isFreed);
}

function backOffObstacle({ pod, sizing }: Candidate, situation: Situation): Obstacle | undefined {
  const { backOff, nowMs } = situation;
  if (!backOff || nowMs >= backOff.untilMs) return undefined;
  const { untilMs } = backOff;
  // A pod that is down has nothing to lose, unless it shows that its cure would be overwritten.
  const isSpared = ['ReplacementNotReady', 'RestartUndone'].includes(backOff.reason) && !isReady(pod);
  const failure = isSpared ? overwriteAtCreation(pod) : backOff;
  if (!failure) return undefined;
  const { reason, containers } = failure;
  if (containers && needOf(pod, sizing, situation, containers).isDue) return undefined;
  return { reason, message: `${failure.message} The next attempt is at ${formatTime(untilMs)}.`, untilMs };
}

function surgeObstacle(pod: Pod, { snapshot }: Situation): Obstacle | undefined {
  const { target } = snapshot;
  if (target?.kind !== 'Deployment' || groupOf(target.apiVersion) !== 'apps') {
    return { reason: 'NewPodFirstImpossible', message: 'Only a Deployment can start its new pod first.' };
  }
  const setback = snapshot.memory?.setbacks.get(uidOf(pod));
  return setback?.reason === 'NewPodFirstImpossible' ? setback : undefined;
}

function disruptionObstacle(
  candidate: Candidate,
  isAlone: boolean,
  situation: Situation,
): Obstacle | undefined {
  const { pod, group } = candidate;
  const { nowMs } = situation;
  if (!pod.spec.nodeName) return group.orderObstacle(pod);
  // A daemon pod waits only for its own node, where it would not be made again.
  const drain = drainOf(pod.spec.nodeName, situation) ?? group.drain;
  if (drain && !isCure(pod, candidate.need)) return drain;
  return (
    (isAlone ? undefined : group.minReplicasObstacle(pod)) ??
    (isCure(pod, candidate.need) && group.isAwaitedInOrder(pod) ? undefined : group.toleranceObstacle(pod)) ??
    group.orderObstacle(pod) ??
    awaitedProof(candidate, situation) ??
    (holdsGrant(pod, group.budgetsOf(pod), nowMs) ? undefined : budgetObstacle(pod, group.budgetsOf(pod)))
  );
}

/** Pods go one at a time until replacements are known to work. */
function awaitedProof(candidate: Candidate, situation: Situation): Obstacle | undefined {
  return candidate.isProven && !situation.backOff ? undefined : awaitedReplacement(candidate, situation);
}

/** Holds a pod back while another eviction's outcome is open, so that a doomed change wastes only one. */
function awaitedReplacement({ pod, group }: Candidate, { snapshot }: Situation): Obstacle | undefined {
  const isOpen = snapshot.memory?.inFlight.some(
    ({ kind, replacementUid }) => kind !== 'resize' && replacementUid !== uidOf(pod),
  );
  const isReplacement = snapshot.memory?.inFlight.some(({ replacementUid }) => replacementUid === uidOf(pod));
  if ((!isOpen || isReplacement) && !group.hasPlannedDisruption) return undefined;
  return {
    reason: 'AwaitingReplacement',
    message: 'One replacement must be Ready before the next pod goes.',
  };
}

function decidePlacement(kind: 'evict' | 'surge', candidate: Candidate, situation: Situation): Decision {
  const { pod, need, group } = candidate;
  const { settings, nowMs } = situation;
  const { replacement, placement, isBoosted } = placedReplacement(kind, candidate, situation);
  const change = describeChanges(need.changes);
  const isGranted = kind === 'evict' && holdsGrant(pod, group.budgetsOf(pod), nowMs);
  const go = { kind, reason: need.reason, message: change, replacement, isGranted } as const;
  if (!placement) return go;
  const awaitNode = (nodeGroup: string): Decision => {
    const message = `Waiting for a new node of group ${nodeGroup} (${change}).`;
    return { kind: 'wait', reason: 'WaitingForNode', message, replacement };
  };
  if (placement.kind === 'fits') {
    const { nodeName, victim } = placement;
    if (!victim || !settings.requireRoom || isCure(pod, need)) return { ...go, nodeName };
    if (placement.group) return awaitNode(placement.group);
    const message = `No node has room for a new pod beside ${pod.metadata.name} (${change}), so by its priority it would preempt another, such as ${keyOf(victim)}.`;
    return { kind: 'wait', reason: 'NoRoom', message, replacement };
  }
  if (placement.kind === 'needsNode') {
    // A Pending pod has nothing to lose, and its replacement orders the node by itself.
    return pod.spec.nodeName ? awaitNode(placement.group) : go;
  }
  const noRoom = (why: string): Decision => {
    return {
      kind: 'wait',
      reason: 'NoRoom',
      message: `${why} (${change}): ${placement.message}`,
      replacement,
    };
  };
  // No new node helps a DaemonSet's pod, though with a priority it may push others out.
  const isTiedToNode = pod.spec.nodeName && pinnedNodeName(replacement.spec) && (pod.spec.priority ?? 0) <= 0;
  if (placement.kind === 'unfit' && (settings.requireRoom || isTiedToNode)) {
    const boost = isBoosted ? ' with its startup boost' : '';
    return noRoom(`No node has room for the replacement of pod ${pod.metadata.name}${boost}`);
  }
  if (!pod.spec.nodeName) {
    const shrinksMuch = startingChangesOf(candidate.sizing.containers).some(
      (each) => lowersRequest(each) && each.to <= (each.from ?? 0) * (1 - settings.updateThreshold),
    );
    if (need.reason === 'Unschedulable' && !shrinksMuch)
      return noRoom(`Pod ${pod.metadata.name} would shrink too little to be any easier to place`);
    // Replacements that stay Pending would hold the whole cluster's slots until they time out.
    const unproved = awaitedProof(candidate, situation);
    return unproved ? { kind: 'wait', ...unproved } : go;
  }
  // Without proof of room, risk one pod at a time, and none while a sibling is stuck.
  if (group.hasUnschedulablePod && need.changes.some(raisesRequest)) {
    return noRoom(`Another pod of ${group.name} is Pending, so a larger one may not be placed either`);
  }
  const awaited = awaitedReplacement(candidate, situation);
  return awaited ? { kind: 'wait', ...awaited } : go;
}
