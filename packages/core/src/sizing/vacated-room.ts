// A ReplicaSet asks for a successor while the old pod is still charged, and asks again if that is refused.
import { controllerOf, graceSecondsOf, type Pod } from '../api/index.ts';
import { capsBeforeBoost } from './boost-caps.ts';
import type { QuotaClaim } from './context.ts';
import type { PodSizing } from './result.ts';

/** The workload is a pod short for as long as the successor waits. */
export const LONGEST_AWAITED_GRACE_SECONDS = 60;
const LEAST_GAIN = 0.1;

/**
 * The size beside the old pod, unless a quota refuses that or cuts it well below the size `onceVacated`.
 * A pod that was cut so would stay too small, or have to be replaced again.
 */
export function besideOrAfter(
  pod: Pod,
  claim: QuotaClaim | undefined,
  beside: PodSizing,
  onceVacated: () => PodSizing | undefined,
): PodSizing {
  if (beside.refusal) return onceVacated() ?? beside;
  const cuts = beside.containers.flatMap((container, position) =>
    capsBeforeBoost(container).flatMap((cap) => (cap.reason === 'ResourceQuota' ? { ...cap, position } : [])),
  );
  const after = cuts.length > 0 && mayWait(pod, claim) ? onceVacated() : undefined;
  if (!after || after.refusal) return beside;
  const isWorthWaiting = cuts.some(({ position, of, resource, from }) => {
    const amountIn = ({ containers }: PodSizing): number =>
      containers[position]?.next[`${of}s`][resource] ?? 0;
    // `from` leaves out a startup boost, which is not worth a wait.
    return amountIn(beside) < (1 - LEAST_GAIN) * Math.min(from, amountIn(after));
  });
  return isWorthWaiting ? after : beside;
}

/** Without a claim, admission knows of no pod to wait for. Another kind of owner may not ask again. */
function mayWait(pod: Pod, claim: QuotaClaim | undefined): boolean {
  if (!claim || claim.isAlone || controllerOf(pod)?.kind !== 'ReplicaSet') return false;
  return graceSecondsOf(pod) <= LONGEST_AWAITED_GRACE_SECONDS;
}
