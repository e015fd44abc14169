import { allContainers, availableAtMs, isLive, isReady, isTerminating, type Pod } from '../api/index.ts';
import { pinnedNodeName } from '../fit/index.ts';
import type { Failure } from '../holds/index.ts';
import { boostedContainers, observedContainers } from '../sizing/index.ts';
import { amountOf, readableDuration, SECOND_MS } from '../units/index.ts';
import { overwriteOf } from './back-off.ts';
import { createdMs, runsToCompletion, uidOf } from './pod-state.ts';
import { groupKeyOf } from './replica-group.ts';
import { resizedAtMs } from './resize-state.ts';
import type { UpdateSettings } from './settings.ts';
import type { Action, Change } from './verdict.ts';

// By then a working watch has shown whether a call took effect.
const CACHE_LAG_MS = 5 * SECOND_MS;

/** An action of ours whose outcome is open. It counts as a disruption even before the caches show it. */
export interface InFlight {
  kind: Action['kind'];
  podUid: string;
  podName: string;
  groupKey: string;
  atMs: number;
  changes: readonly Change[];
  /** The VPA's pods at that moment: any other is a replacement. */
  knownUids: ReadonlySet<string>;
  /** The target's replicas at that moment. */
  replicas?: number;
  /** Its live pods, if it states no replicas. */
  livePods?: number;
  /** The replacement as it was planned. */
  planned?: Pod;
  replacementUid?: string;
  /** The replacement is Ready, and will have been so for `minReadySeconds` at this time. */
  availableAtMs?: number;
  /** The call got no answer, so it may or may not have taken effect. */
  doubtfulSinceMs?: number;
  /** Admission has reported a pod of this VPA since. */
  hasReceipt?: boolean;
}

/** A VPA's pods, and how many its target wants. */
export interface Population {
  pods: readonly Pod[];
  replicas?: number;
  minReadySeconds?: number;
  isNodeGone?: (nodeName: string) => boolean;
}

export interface Followed {
  open: InFlight[];
  failure?: Failure;
}

export function beginAction(
  action: Action,
  { pods, replicas }: Population,
  nowMs: number,
  open: readonly InFlight[] = [],
): InFlight {
  const { kind, pod, changes } = action;
  // The pods that open evictions have taken are owed too.
  const livePods = Math.max(pods.filter(isLive).length, ...open.map((other) => other.livePods ?? 0));
  const knownUids = new Set(kind === 'resize' ? [] : pods.map(uidOf));
  return {
    kind,
    podUid: uidOf(pod),
    podName: pod.metadata.name,
    groupKey: groupKeyOf(pod),
    atMs: nowMs,
    changes,
    knownUids,
    replicas,
    livePods: replicas === undefined && kind !== 'resize' ? livePods : undefined,
    planned: action.kind === 'resize' ? undefined : action.replacement,
  };
}

/** What a newly started updater assumes: every young, sized pod that is not Ready yet replaces one that was evicted. */
export function adoptReplacements(pods: readonly Pod[], settings: UpdateSettings, nowMs: number): InFlight[] {
  return pods
    .filter((pod) => isLive(pod) && !isReady(pod) && observedContainers(pod) !== undefined)
    .filter((pod) => !runsToCompletion(pod) && nowMs < createdMs(pod) + settings.replacementTimeoutMs)
    .map((pod) => ({
      kind: 'evict',
      podUid: `before-${uidOf(pod)}`,
      podName: pod.metadata.name,
      groupKey: groupKeyOf(pod),
      atMs: createdMs(pod),
      changes: [],
      knownUids: new Set(),
      replacementUid: uidOf(pod),
    }));
}

/** When an action is given up on, unless a change in its pods settles it first. */
export function deadlineMs(action: InFlight, { replacementTimeoutMs }: UpdateSettings): number {
  if (action.availableAtMs !== undefined) return action.availableAtMs;
  if (action.doubtfulSinceMs !== undefined) return action.doubtfulSinceMs + CACHE_LAG_MS;
  return action.atMs + (action.kind === 'resize' ? 6 * CACHE_LAG_MS : replacementTimeoutMs);
}

/** Matches actions with what the pods now show: drops those that are over, and reports one that went wrong. */
export function followActions(
  actions: readonly InFlight[],
  { pods, replicas, minReadySeconds, isNodeGone }: Population,
  settings: UpdateSettings,
  nowMs: number,
): Followed {
  const byUid = new Map(pods.map((pod) => [uidOf(pod), pod]));
  const live = pods.filter(isLive);
  const claimed = new Set(actions.map(({ replacementUid }) => replacementUid));
  // A workload that has been scaled down or deleted owes no replacement, nor does a daemon whose node has gone.
  const isNoLongerWanted = (action: InFlight): boolean => {
    const nodeName = ownNodeOf(action);
    if (nodeName !== undefined && isNodeGone?.(nodeName)) return true;
    return (replicas ?? 0) < (action.replicas ?? 0) && live.length >= (replicas ?? 0);
  };
  const followed: Followed = { open: [] };
  for (let action of actions) {
    const old = byUid.get(action.podUid);
    const hasLeft = !old || isTerminating(old);
    if (action.kind === 'resize') {
      if (!hasLeft && resizedAtMs(old) !== action.atMs && nowMs < deadlineMs(action, settings))
        followed.open.push(action);
      continue;
    }
    if (hasLeft) action = { ...action, doubtfulSinceMs: undefined };
    let replacement = byUid.get(action.replacementUid ?? '');
    if (!action.replacementUid && (hasLeft || action.kind === 'surge')) {
      replacement = live.find((pod) => mayReplace(pod, action) && !claimed.has(uidOf(pod)));
      if (replacement) {
        action = { ...action, replacementUid: uidOf(replacement), doubtfulSinceMs: undefined };
        claimed.add(action.replacementUid);
        followed.failure ??= judgeReplacement(action, replacement);
      }
    }
    if (replacement?.status?.phase === 'Failed' && !isTerminating(replacement)) {
      const message = `The new pod ${replacement.metadata.name} failed (${replacement.status.reason ?? 'no reason given'}).`;
      followed.failure ??= { reason: 'ReplacementNotReady', message };
    }
    if (minReadySeconds && replacement)
      action = { ...action, availableAtMs: awaitedAvailabilityMs(replacement, minReadySeconds, nowMs) };
    const isOver = action.replacementUid
      ? !replacement || !isLive(replacement) || (isReady(replacement) && hasLeft && !action.availableAtMs)
      : hasLeft && isNoLongerWanted(action);
    if (isOver) continue;
    if (nowMs < deadlineMs(action, settings)) followed.open.push(action);
    else if (action.doubtfulSinceMs === undefined && action.changes.length > 0) {
      const message = `Pod ${action.podName} had no Ready replacement after ${readableDuration(settings.replacementTimeoutMs)}.`;
      followed.failure ??= { reason: 'ReplacementNotReady', message, livePods: action.livePods };
    }
  }
  return followed;
}

function ownNodeOf({ planned }: InFlight): string | undefined {
  return planned && pinnedNodeName(planned.spec);
}

/** A daemon's pod on another node is no replacement, and may be of another size. */
function mayReplace(pod: Pod, action: InFlight): boolean {
  if (action.knownUids.has(uidOf(pod))) return false;
  const nodeName = ownNodeOf(action);
  return nodeName === undefined || nodeName === pinnedNodeName(pod.spec);
}

function awaitedAvailabilityMs(pod: Pod, minReadySeconds: number, nowMs: number): number | undefined {
  const atMs = availableAtMs(pod, minReadySeconds);
  return isReady(pod) && nowMs < atMs ? atMs : undefined;
}

/** Judged at first sight, because a user may later replace the pod's annotations. */
function judgeReplacement({ changes, hasReceipt }: InFlight, pod: Pod): Failure | undefined {
  const { name } = pod.metadata;
  const actual = ({ container, resource, of }: Change): number | undefined => {
    const resources = allContainers(pod).find((candidate) => candidate.name === container)?.resources;
    return amountOf(resource, resources?.[of === 'request' ? 'requests' : 'limits']?.[resource]);
  };
  const overwritten = overwriteOf(pod);
  if (overwritten) return overwritten;
  if (observedContainers(pod) !== undefined) {
    const movedAsPlanned = (change: Change): boolean =>
      ((actual(change) ?? 0) - (change.from ?? 0)) * (change.to - (change.from ?? 0)) > 0;
    // A startup boost hides a cut in CPU until it comes off.
    const isHidden = ({ container, resource, from = 0, to }: Change): boolean =>
      resource === 'cpu' && to < from && boostedContainers(pod).includes(container);
    if (changes.some((change) => movedAsPlanned(change) || isHidden(change))) return undefined;
    return {
      reason: 'ReplacementUnchanged',
      message: `Pod ${name} came through admission no nearer to its target than the pod that it replaced.`,
    };
  }
  const containers = [
    ...new Set(changes.filter((change) => actual(change) !== change.to).map(({ container }) => container)),
  ];
  if (containers.length === 0) return undefined;
  if (!hasReceipt)
    return { reason: 'WebhookMissed', message: `Pod ${name} was created without passing through admission.` };
  return {
    reason: 'PatchOverwritten',
    message: `Something, probably another webhook, undid admission's patch of container ${containers.join(' and ')} in pod ${name}.`,
    containers,
  };
}
