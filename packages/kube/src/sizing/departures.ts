import { controllerOf, isLive, isTerminating, parseTime, type Pod, type Workload } from '@snug/core/api';
import { SECOND_MS } from '@snug/core/units';

// How long a quota's count is taken to trail a pod that has gone.
const COUNT_LAG_MS = 30 * SECOND_MS;

/** Which controllers have lately lost a pod that a quota may still count. */
export class Departures {
  /** By the controller's UID, the oldest first. */
  private readonly lostAtMs = new Map<string, number>();

  note(gone: Pod): void {
    const [controller, nowMs] = [controllerOf(gone), performance.now()];
    if (!controller) return;
    this.lostAtMs.delete(controller.uid);
    this.lostAtMs.set(controller.uid, nowMs);
    for (const [uid, atMs] of this.lostAtMs) {
      if (nowMs - atMs < COUNT_LAG_MS) break;
      this.lostAtMs.delete(uid);
    }
  }

  hasLostPod({ metadata }: Workload): boolean {
    return performance.now() - (this.lostAtMs.get(metadata.uid ?? '') ?? -Infinity) < COUNT_LAG_MS;
  }
}

/** Those of a workload's pods that are about to free their room, when `maker` asks for another. */
export function leavingAmong(pods: readonly Pod[], maker: Workload | undefined, nowMs: number): Pod[] {
  // One that hangs on a dead node or a finalizer is not worth waiting for.
  const leaving = pods.filter(
    (pod) => isTerminating(pod) && nowMs < (parseTime(pod.metadata.deletionTimestamp) ?? 0) + COUNT_LAG_MS,
  );
  const live = pods.filter((pod) => isLive(pod) && controllerOf(pod)?.uid === maker?.metadata.uid);
  // A ReplicaSet that seems complete has seen a deletion before this cache has. A wrong guess costs one refusal.
  const isComplete = maker?.kind === 'ReplicaSet' && live.length >= (maker.replicas ?? Infinity);
  return isComplete ? [...leaving, ...live] : leaving;
}
