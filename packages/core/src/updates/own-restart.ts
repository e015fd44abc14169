import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { isReady, parseTime, type Pod } from '../api/index.ts';

/** The pod came of a restart for `new-pod-first`, which cannot end until it is Ready. */
export function holdsUpOwnRestart(pod: Pod, pods: readonly Pod[]): boolean {
  const ownMs = restartedAtMs(pod);
  return ownMs > 0 && !isReady(pod) && pods.some((other) => isReady(other) && restartedAtMs(other) < ownMs);
}

function restartedAtMs({ metadata }: Pod): number {
  return parseTime(metadata.annotations?.[UPDATER_ANNOTATIONS.restartedAt.key]) ?? 0;
}
