import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { isReady, parseTime, type Pod } from '../api/index.ts';
import { createdMs } from './pod-state.ts';
import type { Situation } from './snapshot.ts';

/** The pod came of a restart for `new-pod-first`, which cannot end until it is Ready. Any later rollout's pods bear the same mark, so it must have had its time. */
export function holdsUpOwnRestart(pod: Pod, { snapshot, settings, nowMs }: Situation): boolean {
  const ownMs = restartedAtMs(pod);
  if (ownMs === 0 || isReady(pod) || nowMs < createdMs(pod) + settings.replacementTimeoutMs) return false;
  return snapshot.pods.some((other) => isReady(other) && restartedAtMs(other) < ownMs);
}

function restartedAtMs({ metadata }: Pod): number {
  return parseTime(metadata.annotations?.[UPDATER_ANNOTATIONS.restartedAt.key]) ?? 0;
}
