import { isReady, keyOf, type Pod } from '../api/index.ts';
import { effectiveRequests, type FitSnapshot } from '../fit/index.ts';
import { contestedCount, contestedQuota, type ResourceQuota } from '../sizing/index.ts';
import { RESOURCES } from '../units/index.ts';
import type { Action, Obstacle } from './verdict.ts';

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

/** Holds back an action that would take such room. A pod that is down for lack of memory goes first all the same. */
export function rivalryObstacle(action: Action, rivals: Rivals): Obstacle | undefined {
  if (action.reason === 'OutOfMemory' && !isReady(action.pod)) return undefined;
  const place = contestedPlace(action, rivals);
  if (!place) return undefined;
  const message = `${place} has no room for this change beside a replacement that is on its way.`;
  return { reason: 'AwaitingReplacement', message };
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
