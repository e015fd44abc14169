import { isReady, keyOf, type Pod } from '../api/index.ts';
import { contenderOf, effectiveRequests, type Arrival, type FitSnapshot } from '../fit/index.ts';
import { contestedCount, contestedQuota, type ResourceQuota } from '../sizing/index.ts';
import { RESOURCES } from '../units/index.ts';
import type { Action, Eviction, Obstacle } from './verdict.ts';

/** Replacements that are on their way, and count on room that neither a quota nor a kubelet keeps for them. */
export interface Rivals {
  quotas: readonly ResourceQuota[];
  /** Those that only count, which matter to a restart alone. */
  countingQuotas?: readonly ResourceQuota[];
  /** Those of the action's namespace that have not appeared yet. */
  awaited: readonly Pod[];
  fit: FitSnapshot;
  /** Those with room booked on the node of the action's pod. */
  booked: readonly Pod[];
}

/** The replacements that have no node yet, and the terminating pods of their workloads. */
export interface Unplaced {
  arrivals: readonly Arrival[];
  leavingKeys: readonly string[];
}

/** A pod that is down for lack of memory waits for no replacement. */
export function goesBeforeRivals({ reason, pod }: Action): boolean {
  return reason === 'OutOfMemory' && !isReady(pod);
}

/** Holds back an action that would take such room. */
export function rivalryObstacle(action: Action, rivals: Rivals): Obstacle | undefined {
  if (goesBeforeRivals(action)) return undefined;
  const place = contestedPlace(action, rivals);
  if (!place) return undefined;
  const message = `${place} has no room for this change beside a replacement that is on its way.`;
  return { reason: 'AwaitingReplacement', message };
}

/**
 * Holds back an eviction while its replacement and those that have no node yet could take one another's room.
 * It also gives way to `first`, a held eviction, where it would be another reason to hold that.
 */
export function contestObstacle(
  eviction: Eviction,
  fit: FitSnapshot,
  { arrivals, leavingKeys }: Unplaced,
  first?: Eviction,
): Obstacle | undefined {
  const among = (others: readonly Arrival[]): Arrival | undefined =>
    contenderOf(fit, arrivalOf(eviction), others, leavingKeys);
  const contender = among(arrivals) ?? (first && among([arrivalOf(first), ...arrivals]));
  if (!contender) return undefined;
  const message = arrivals.includes(contender)
    ? `The replacement of pod ${contender.replacesKey} must have a node first, or the two could vie for one.`
    : `Pod ${contender.replacesKey} is more urgent and goes first, since their replacements could vie for a node.`;
  return { reason: 'AwaitingReplacement', message };
}

export function arrivalOf({ kind, pod, replacement, nodeName }: Eviction): Arrival {
  return { pod: replacement, replacesKey: keyOf(pod), comesFirst: kind === 'surge', nodeName };
}

function contestedPlace(action: Action, rivals: Rivals): string | undefined {
  const { pod, sizing } = action;
  const isResize = action.kind === 'resize';
  const next = isResize ? { metadata: pod.metadata, spec: sizing?.spec ?? pod.spec } : action.replacement;
  const { awaited, quotas, countingQuotas = [] } = rivals;
  const quota =
    contestedQuota(next, awaited, quotas, isResize ? pod : undefined) ??
    (action.kind === 'surge' ? contestedCount(awaited.length, [...quotas, ...countingQuotas]) : undefined);
  if (quota) return `ResourceQuota ${quota.metadata.name}`;
  return isResize && takesBookedRoom(pod, next, rivals) ? `Node ${pod.spec.nodeName}` : undefined;
}

function takesBookedRoom(pod: Pod, resized: Pod, { fit, booked }: Rivals): boolean {
  const host = fit.hosts.get(pod.spec.nodeName ?? '');
  if (!host || booked.length === 0) return false;
  const [before, after] = [effectiveRequests(pod), effectiveRequests(resized)];
  return fit.trial(() => {
    // An evicted pod counts beside its own booking until it has gone.
    for (const replacement of booked) fit.removePod(keyOf(replacement));
    return RESOURCES.some((resource) => {
      const growth = after[resource] - before[resource];
      return growth > 0 && host.load.requested[resource] + growth > host.allocatable[resource];
    });
  });
}
