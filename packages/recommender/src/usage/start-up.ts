import { parseTime } from '@snug/core/api';
import { HOUR_MS, MINUTE_MS } from '@snug/core/units';
import type { TrackedPod } from '../tracking/subject.ts';

const START_UP_MS = 3 * MINUTE_MS;
const LONGEST_PENDING_MS = HOUR_MS;

/** Never for a Job's pod, whose first minutes are its work, nor for an old pod that is only new to this process. */
export function isStartingUp(
  { pod, runningSinceMs = 0 }: TrackedPod,
  nowMs: number,
  timeScale: number,
): boolean {
  if ((nowMs - runningSinceMs) * timeScale >= START_UP_MS) return false;
  const ageMs = nowMs - (parseTime(pod.metadata.creationTimestamp) ?? 0);
  return (pod.spec.restartPolicy ?? 'Always') === 'Always' && ageMs < LONGEST_PENDING_MS;
}
