import {
  controllerOf,
  isLive,
  isTerminating,
  parseTime,
  wasEvicted,
  type Pod,
  type Workload,
} from '@snug/core/api';
import { LONGEST_AWAITED_GRACE_SECONDS } from '@snug/core/sizing';
import { SECOND_MS } from '@snug/core/units';

// How long a quota's count is taken to trail a pod that has gone.
const COUNT_LAG_MS = 30 * SECOND_MS;
// A pod that outlasts its grace period by more hangs on a dead node or a finalizer.
const KILL_MS = 5 * SECOND_MS;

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

/** Those of a workload's pods that will free their room, when `maker` asks for another. */
export function leavingAmong(pods: readonly Pod[], maker: Workload | undefined): Pod[] {
  return [...pods.filter(isTerminating), ...unseenAmong(madeBy(maker, pods), maker)];
}

/**
 * Those that are worth a wait, for a pod that could have some size at once. Only an eviction is paced so that the
 * workload can spare the pod, and only the end of one of its own wakes a ReplicaSet from its back-off.
 */
export function awaitedAmong(pods: readonly Pod[], maker: Workload | undefined, nowMs: number): Pod[] {
  const own = madeBy(maker, pods);
  if (!own.some(isLive)) return [];
  const endsSoon = (pod: Pod): boolean => {
    const leftMs = (parseTime(pod.metadata.deletionTimestamp) ?? Infinity) - nowMs;
    return leftMs > -KILL_MS && leftMs <= LONGEST_AWAITED_GRACE_SECONDS * SECOND_MS + KILL_MS;
  };
  return [...own.filter((pod) => wasEvicted(pod) && endsSoon(pod)), ...unseenAmong(own, maker)];
}

function madeBy(maker: Workload | undefined, pods: readonly Pod[]): Pod[] {
  return pods.filter((pod) => controllerOf(pod)?.uid === maker?.metadata.uid);
}

/** A ReplicaSet that seems complete has seen a deletion before this cache has, of any pod. A wrong guess costs one refusal. */
function unseenAmong(own: readonly Pod[], maker: Workload | undefined): Pod[] {
  const live = own.filter(isLive);
  return maker?.kind === 'ReplicaSet' && live.length >= (maker.replicas ?? Infinity) ? live : [];
}
