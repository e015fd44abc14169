import { lacksRoom, parseTime, type Pod } from '../api/index.ts';
import type { Need } from './need.ts';
import type { Situation } from './snapshot.ts';

/** A pod that no node has room for is not due, but all is not well. A node autoscaler gets its time first. */
export function unlessStranded(pod: Pod, need: Need, { settings, nowMs }: Situation): Need {
  if (need.isDue || !lacksRoom(pod)) return need;
  const strandedMs = (parseTime(pod.metadata.creationTimestamp) ?? 0) + settings.replacementTimeoutMs;
  if (nowMs < strandedMs) return { ...need, untilMs: Math.min(strandedMs, need.untilMs ?? Infinity) };
  const message = `Pod ${pod.metadata.name} is Pending for want of CPU or memory, and would get no less of either.`;
  return { ...need, reason: 'PendingAtTarget', message };
}

/** When a pod that finds no room loses its startup boost: after a node autoscaler's time, and before a replacement counts as failed. */
export function boostGivenUpMs(pod: Pod, { settings }: Situation): number | undefined {
  if (!lacksRoom(pod)) return undefined;
  return (parseTime(pod.metadata.creationTimestamp) ?? 0) + settings.replacementTimeoutMs / 2;
}
