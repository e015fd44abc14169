import { containerStatus, parseTime, type Pod } from '@snug/core/api';
import { HOUR_MS, MINUTE_MS } from '@snug/core/units';
import type { Subject, TrackedPod } from '../tracking/subject.ts';

const START_UP_MS = 3 * MINUTE_MS;
const LONGEST_PENDING_MS = HOUR_MS;
/** Well over the five minutes that a crashing container waits. */
const STEADY_AFTER_MS = 15 * MINUTE_MS;

/** Never for a Job's pod, whose first minutes are its work, nor for an old pod that is only new to this process. */
export function isStartingUp(
  { pod, runningSinceMs = 0 }: TrackedPod,
  nowMs: number,
  timeScale: number,
): boolean {
  if ((nowMs - runningSinceMs) * timeScale >= START_UP_MS) return false;
  const ageMs = nowMs - (parseTime(pod.metadata.creationTimestamp) ?? 0);
  return isLongRunning(pod) && ageMs < LONGEST_PENDING_MS;
}

export function noteRestarts(tracked: TrackedPod, before: Pod, nowMs: number): void {
  const { containerStatuses = [], initContainerStatuses = [] } = tracked.pod.status ?? {};
  for (const { name, restartCount = 0 } of [...containerStatuses, ...initContainerStatuses]) {
    if (restartCount > (containerStatus(before, name)?.restartCount ?? 0))
      (tracked.restartedAtMs ??= new Map()).set(name, nowMs);
  }
}

/** Only while a steady replica shows the load. Where all restart, too little CPU may be the cause, and no other sample would come. */
export function isRestarting(
  tracked: TrackedPod,
  container: string,
  { pods, model }: Subject,
  nowMs: number,
  groupOf: (pod: Pod) => unknown = () => undefined,
): boolean {
  const sinceRestartMs = ({ restartedAtMs }: TrackedPod): number =>
    nowMs - (restartedAtMs?.get(container) ?? 0);
  if (sinceRestartMs(tracked) * model.settings.timeScale >= START_UP_MS || !isLongRunning(tracked.pod))
    return false;
  const group = groupOf(tracked.pod);
  for (const other of pods.values()) {
    const isSteady = other.pod.status?.phase === 'Running' && sinceRestartMs(other) >= STEADY_AFTER_MS;
    if (isSteady && groupOf(other.pod) === group) return true;
  }
  return false;
}

export function isLongRunning({ spec }: Pod): boolean {
  return (spec.restartPolicy ?? 'Always') === 'Always';
}
