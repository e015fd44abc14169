import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { isReady, parseTime, type Pod } from '../api/index.ts';
import { createdMs } from './pod-state.ts';
import type { Situation } from './snapshot.ts';

/**
 * From when the pod counts as holding up a restart for `new-pod-first`, which cannot end until it is Ready.
 * Any later rollout's pods bear the same mark, so it must have had its time.
 */
export function holdsUpOwnRestartAtMs(pod: Pod, { snapshot, settings }: Situation): number | undefined {
  const ownMs = restartedAtMs(pod);
  if (ownMs === 0 || isReady(pod)) return undefined;
  const isAwaited = snapshot.pods.some((other) => isReady(other) && restartedAtMs(other) < ownMs);
  return isAwaited ? createdMs(pod) + settings.replacementTimeoutMs : undefined;
}

function restartedAtMs({ metadata }: Pod): number {
  return parseTime(metadata.annotations?.[UPDATER_ANNOTATIONS.restartedAt.key]) ?? 0;
}
