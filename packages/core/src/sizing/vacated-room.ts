// A ReplicaSet asks for a successor while the old pod is still charged, and asks again if that is refused.
import { controllerOf, graceSecondsOf, type Pod } from '../api/index.ts';
import { capsBeforeBoost } from './boost-caps.ts';
import type { PodSizing } from './result.ts';

// The workload is a pod short for as long as the successor waits.
const LONGEST_AWAITED_GRACE_SECONDS = 60;
const LEAST_GAIN = 0.1;

/**
 * The size beside the old pod, unless a quota refuses that or cuts it well below the size `onceVacated`.
 * A pod that was cut so would stay too small, or have to be replaced again.
 */
export function besideOrAfter(
  pod: Pod,
  beside: PodSizing,
  onceVacated?: () => PodSizing | undefined,
): PodSizing {
  if (beside.refusal) return onceVacated?.() ?? beside;
  const cuts = beside.containers.flatMap((container, position) =>
    capsBeforeBoost(container).flatMap(({ reason, resource, of }) => {
      const side = `${of}s` as const;
      const amount = container.next[side][resource] ?? 0;
      return reason === 'ResourceQuota' ? [{ position, side, resource, amount }] : [];
    }),
  );
  if (cuts.length === 0 || !mayWait(pod)) return beside;
  const after = onceVacated?.();
  const isWorthWaiting = cuts.some(
    ({ position, side, resource, amount }) =>
      amount < (1 - LEAST_GAIN) * (after?.containers[position]?.next[side][resource] ?? 0),
  );
  return after && !after.refusal && isWorthWaiting ? after : beside;
}

/** Another kind of owner may not ask again. */
function mayWait(pod: Pod): boolean {
  return controllerOf(pod)?.kind === 'ReplicaSet' && graceSecondsOf(pod) <= LONGEST_AWAITED_GRACE_SECONDS;
}
