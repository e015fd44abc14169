import { isLive, type Pod } from '../api/index.ts';
import { boostedContainers, type ContainerSizing } from '../sizing/index.ts';
import { SECOND_MS } from '../units/index.ts';
import { uidOf } from './pod-state.ts';
import { groupKeyOf } from './siblings.ts';
import type { UpdateSettings } from './settings.ts';
import type { Action, Change } from './verdict.ts';

// By then a working watch has shown whether a call took effect.
const CACHE_LAG_MS = 5 * SECOND_MS;
// The same, with time for the calls themselves.
export const SHOWN_WITHIN_MS = 30 * SECOND_MS;

/** An action of ours whose outcome is open. It counts as a disruption even before the caches show it. */
export interface InFlight {
  kind: Action['kind'];
  podUid: string;
  podName: string;
  groupKey: string;
  atMs: number;
  changes: readonly Change[];
  /** The sizing from which the changes came. */
  containers?: readonly ContainerSizing[];
  /** The pod still had a startup boost. */
  wasBoosted?: boolean;
  /** The VPA's pods at that moment: any other is a replacement. */
  knownUids: ReadonlySet<string>;
  /** The replacements of actions that have ended since. */
  takenUids?: readonly string[];
  /** The target's replicas at that moment. */
  replicas?: number;
  /** Its live pods, if it states no replicas. */
  livePods?: number;
  /** The replacement as it was planned. */
  planned?: Pod;
  /** When the old pod went, or will have at the latest. No replacement may have been possible before. */
  goneAtMs?: number;
  replacementUid?: string;
  /** Its replacement came out wrong, which holds back the whole VPA already. */
  hasFailed?: boolean;
  /** The replacement is Ready, and will have been so for `minReadySeconds` at this time. */
  availableAtMs?: number;
  /** It may be anybody's eviction, so its replacement says nothing of admission. */
  isAdopted?: boolean;
  /** The call got no answer, so it may or may not have taken effect. */
  doubtfulSinceMs?: number;
  /** Admission has reported a pod of this VPA since. */
  hasReceipt?: boolean;
  /** The action whose replacement this one evicts, which goes on if this one has no effect. */
  displaced?: InFlight;
}

/** A VPA's pods, and how many its target wants. */
export interface Population {
  pods: readonly Pod[];
  replicas?: number;
  minReadySeconds?: number;
  isRollingOut?: boolean;
  isNodeGone?: (nodeName: string) => boolean;
  /** A pod's containers, sized by the present recommendation. */
  containersOf?: (pod: Pod) => readonly ContainerSizing[];
}

export function beginAction(
  action: Action,
  { pods, replicas }: Population,
  nowMs: number,
  open: readonly InFlight[] = [],
): InFlight {
  const { kind, pod, changes } = action;
  const knownUids = new Set(kind === 'resize' ? [] : pods.map(uidOf));
  return {
    kind,
    podUid: uidOf(pod),
    podName: pod.metadata.name,
    groupKey: groupKeyOf(pod),
    atMs: nowMs,
    changes,
    containers: action.sizing?.containers,
    wasBoosted: boostedContainers(pod).length > 0,
    knownUids,
    displaced:
      kind === 'evict' ? open.find(({ replacementUid }) => replacementUid === uidOf(pod)) : undefined,
    replicas,
    livePods: replicas === undefined && kind !== 'resize' ? podsOwed(pods, open) : undefined,
    planned: action.kind === 'resize' ? undefined : action.replacement,
  };
}

/** The live pods, and those that open evictions have taken. */
function podsOwed(pods: readonly Pod[], open: readonly InFlight[]): number {
  return Math.max(pods.filter(isLive).length, ...open.map(({ livePods = 0 }) => livePods));
}

/** When an action is given up on, unless a change in its pods settles it first. */
export function deadlineMs(action: InFlight, { replacementTimeoutMs }: UpdateSettings): number {
  if (action.availableAtMs !== undefined) return action.availableAtMs;
  if (action.doubtfulSinceMs !== undefined) return action.doubtfulSinceMs + CACHE_LAG_MS;
  if (action.kind === 'resize') return action.atMs + SHOWN_WITHIN_MS;
  return Math.max(action.atMs, action.goneAtMs ?? 0) + replacementTimeoutMs;
}

/** The deadline, or the earlier time by which a restart must show as a rollout. */
export function nextLookMs(action: InFlight, settings: UpdateSettings, nowMs: number): number {
  const shownMs = action.atMs + SHOWN_WITHIN_MS;
  return Math.min(
    deadlineMs(action, settings),
    action.kind === 'surge' && nowMs < shownMs ? shownMs : Infinity,
  );
}

/** It calls for a new pod, and that has not appeared yet. */
export function awaitsNewPod({ kind, replacementUid }: InFlight): boolean {
  return kind !== 'resize' && !replacementUid;
}

/** What stays open when the action turns out not to have happened. */
export function withoutEffect({ displaced }: InFlight): InFlight[] {
  return displaced ? [displaced] : [];
}
