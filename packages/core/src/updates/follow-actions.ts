import {
  availableAtMs,
  controllerOf,
  isLive,
  isReady,
  isTerminating,
  parseTime,
  type Pod,
} from '../api/index.ts';
import { pinnedNodeName } from '../fit/index.ts';
import type { Failure } from '../holds/index.ts';
import { readableDuration } from '../units/index.ts';
import {
  awaitsNewPod,
  deadlineMs,
  SHOWN_WITHIN_MS,
  withoutEffect,
  type InFlight,
  type Population,
} from './in-flight.ts';
import { judgeRefusal, judgeReplacement } from './judge-replacement.ts';
import { uidOf } from './pod-state.ts';
import { resizedAtMs } from './resize-state.ts';
import type { UpdateSettings } from './settings.ts';

export interface Followed {
  open: InFlight[];
  failure?: Failure;
}

/** The same for every action of one VPA. */
interface Sighting extends Population {
  byUid: ReadonlyMap<string, Pod>;
  live: readonly Pod[];
  /** The pods that are some action's replacement already. */
  claimed: Set<string | undefined>;
  settings: UpdateSettings;
  nowMs: number;
}

/** Matches actions with what the pods now show: drops those that are over, and reports one that went wrong. */
export function followActions(
  actions: readonly InFlight[],
  population: Population,
  settings: UpdateSettings,
  nowMs: number,
): Followed {
  const sighting: Sighting = {
    ...population,
    byUid: new Map(population.pods.map((pod) => [uidOf(pod), pod])),
    live: population.pods.filter(isLive),
    claimed: new Set(actions.map(({ replacementUid }) => replacementUid)),
    settings,
    nowMs,
  };
  const each = actions.map((action) =>
    (action.kind === 'resize' ? followResize : followReplacing)(action, sighting),
  );
  const failure = each.find((followed) => followed.failure)?.failure;
  const open = each.flatMap((followed) => followed.open);
  return { open: withTakenNoted(open, sighting.claimed), failure };
}

/** A replacement whose own action is over must not pass for that of another. */
function withTakenNoted(open: InFlight[], claimed: ReadonlySet<string | undefined>): InFlight[] {
  const stillFollowed = new Set(open.map(({ replacementUid }) => replacementUid));
  const takenUids = [...claimed].flatMap((uid) => (uid === undefined || stillFollowed.has(uid) ? [] : uid));
  if (takenUids.length === 0) return open;
  return open.map((action) =>
    awaitsNewPod(action) ? { ...action, takenUids: [...(action.takenUids ?? []), ...takenUids] } : action,
  );
}

function followResize(action: InFlight, { byUid, settings, nowMs }: Sighting): Followed {
  const pod = byUid.get(action.podUid);
  const isUnseen = pod && !isTerminating(pod) && resizedAtMs(pod) !== action.atMs;
  return { open: isUnseen && nowMs < deadlineMs(action, settings) ? [action] : [] };
}

function followReplacing(last: InFlight, sighting: Sighting): Followed {
  const { byUid, minReadySeconds, nowMs } = sighting;
  const hasLeft = isGone(byUid.get(last.podUid));
  // While the old pod stays, the restart goes on with another new pod, or has been taken back.
  const startsOver = last.kind === 'surge' && !hasLeft && isGone(byUid.get(last.replacementUid ?? ''));
  const before = startsOver ? { ...last, replacementUid: undefined, availableAtMs: undefined } : last;
  const newcomer = hasLeft || before.kind === 'surge' ? claimReplacement(before, sighting) : undefined;
  const replacement = newcomer ?? byUid.get(before.replacementUid ?? '');

  const action = { ...before };
  if (hasLeft) action.displaced = undefined;
  if (hasLeft || newcomer) action.doubtfulSinceMs = undefined;
  if (newcomer) action.replacementUid = uidOf(newcomer);
  action.goneAtMs = goneAtMsOf(action, sighting);
  if (minReadySeconds && replacement)
    action.availableAtMs = awaitedAvailabilityMs(replacement, minReadySeconds, nowMs);

  const undone = replacement || hasLeft ? undefined : undoneRestart(action, sighting);
  if (undone) return { open: [], failure: undone };
  const failure = (newcomer && judgeReplacement(action, newcomer, sighting)) ?? judgeRefusal(replacement);
  if (newcomer && failure && !failure.containers) action.hasFailed = true;
  const isOver = action.replacementUid
    ? !replacement || !isLive(replacement) || (isReady(replacement) && hasLeft && !action.availableAtMs)
    : hasLeft && isNoLongerWanted(action, sighting);
  const left: Followed = isOver ? { open: [] } : untilDeadline(action, sighting);
  return { open: left.open, failure: failure ?? left.failure };
}

/** A replacement may not be made, or not be placed, while the old pod terminates, which may take longer than the timeout. */
function goneAtMsOf(
  { podUid, replacementUid, goneAtMs }: InFlight,
  { byUid, nowMs }: Sighting,
): number | undefined {
  const isPlaced = byUid.get(replacementUid ?? '')?.spec.nodeName;
  const latestMs = isPlaced ? undefined : parseTime(byUid.get(podUid)?.metadata.deletionTimestamp);
  return latestMs ?? (goneAtMs && Math.min(goneAtMs, nowMs));
}

function claimReplacement(action: InFlight, { live, claimed }: Sighting): Pod | undefined {
  if (action.replacementUid) return undefined;
  const replacement = live.find((pod) => mayReplace(pod, action) && !claimed.has(uidOf(pod)));
  if (replacement) claimed.add(uidOf(replacement));
  return replacement;
}

function untilDeadline(action: InFlight, { byUid, settings, nowMs }: Sighting): Followed {
  if (nowMs < deadlineMs(action, settings)) return { open: [action] };
  if (action.doubtfulSinceMs !== undefined) return { open: withoutEffect(action) };
  // An adopted pod may never have been a replacement. A second failure would take the place of the first, and spare its pod.
  if (action.changes.length === 0 || action.hasFailed) return { open: [] };
  // A restart's new pod can be Ready long before the old one goes.
  const replacement = byUid.get(action.replacementUid ?? '');
  if (replacement && isReady(replacement)) return { open: [] };
  const message = `Pod ${action.podName} had no Ready replacement after ${readableDuration(settings.replacementTimeoutMs)}.`;
  return { open: [], failure: { reason: 'ReplacementNotReady', message, livePods: action.livePods } };
}

function undoneRestart(
  { kind, atMs, podName, doubtfulSinceMs }: InFlight,
  { isRollingOut, nowMs }: Sighting,
): Failure | undefined {
  if (kind !== 'surge' || doubtfulSinceMs !== undefined) return undefined;
  if (isRollingOut !== false || nowMs < atMs + SHOWN_WITHIN_MS) return undefined;
  const message = `The rolling restart left pod ${podName} in place: a controller or a person took it back.`;
  return { reason: 'RestartUndone', message };
}

function isGone(pod: Pod | undefined): boolean {
  return !pod || isTerminating(pod);
}

/** A workload that has been scaled down or deleted owes no replacement, nor does a daemon whose node has gone. */
function isNoLongerWanted(action: InFlight, { live, replicas, isNodeGone }: Sighting): boolean {
  const nodeName = ownNodeOf(action);
  if (nodeName !== undefined && isNodeGone?.(nodeName)) return true;
  return (replicas ?? 0) < (action.replicas ?? 0) && live.length >= (replicas ?? 0);
}

function ownNodeOf({ planned }: InFlight): string | undefined {
  return planned && pinnedNodeName(planned.spec);
}

/** A daemon's pod on another node is no replacement, and may be of another size. Nor is a StatefulSet's of another name. */
function mayReplace(pod: Pod, action: InFlight): boolean {
  if (action.knownUids.has(uidOf(pod)) || action.takenUids?.includes(uidOf(pod))) return false;
  if (action.kind === 'evict' && controllerOf(pod)?.kind === 'StatefulSet')
    return pod.metadata.name === action.podName;
  const nodeName = ownNodeOf(action);
  return nodeName === undefined || nodeName === pinnedNodeName(pod.spec);
}

function awaitedAvailabilityMs(pod: Pod, minReadySeconds: number, nowMs: number): number | undefined {
  const atMs = availableAtMs(pod, minReadySeconds);
  return isReady(pod) && nowMs < atMs ? atMs : undefined;
}
