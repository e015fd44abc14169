import { parseTime } from '@snug/core/api';
import { HOUR_MS, MINUTE_MS } from '@snug/core/units';
import type { TrackedPod } from '../tracking/subject.ts';

const START_UP_MS = 3 * MINUTE_MS;
const LONGEST_PENDING_MS = HOUR_MS;

/** Never for a Job's pod, whose first minutes are its work, nor for an old pod that is only new to this process. */
export function isStartingUp(
  { pod, runningSinceMs = 0, restartedAtMs }: TrackedPod,
  nowMs: number,
  timeScale: number,
  container = '',
): boolean {
  const isRecent = (sinceMs = 0): boolean => (nowMs - sinceMs) * timeScale < START_UP_MS;
  if ((pod.spec.restartPolicy ?? 'Always') !== 'Always') return false;
  if (isRecent(restartedAtMs?.get(container))) return true;
  return (
    isRecent(runningSinceMs) && nowMs - (parseTime(pod.metadata.creationTimestamp) ?? 0) < LONGEST_PENDING_MS
  );
}
