import { USAGE_ANNOTATIONS } from '@snug/core/annotations';
import { keyOf, type Pod } from '@snug/core/api';
import { RESOURCES } from '@snug/core/units';
import type { Obstacle } from '@snug/core/updates';
import type { PodTargets } from '@snug/kube';

const QUIET_MS = 3000;

/** People patch simulated usage one pod after another. An eviction in between would take a pod from under them. */
export class UsagePatches {
  private readonly quietAtMs = new Map<string, number>();

  constructor(targets: PodTargets) {
    targets.pods.onChange((after, before) => {
      const vpa = after && before && differInUsage(after, before) ? targets.winnerFor(after) : undefined;
      if (vpa) this.quietAtMs.set(keyOf(vpa), Date.now() + QUIET_MS);
    });
  }

  obstacleFor(key: string, nowMs: number): Obstacle | undefined {
    const untilMs = this.quietAtMs.get(key) ?? 0;
    if (nowMs >= untilMs) return undefined;
    return {
      reason: 'Updating',
      message: 'Waiting a moment for more patches of the usage annotations.',
      untilMs,
    };
  }

  forget(key: string): void {
    this.quietAtMs.delete(key);
  }
}

function differInUsage(a: Pod, b: Pod): boolean {
  return RESOURCES.some((resource) => {
    const { key } = USAGE_ANNOTATIONS[resource];
    return a.metadata.annotations?.[key] !== b.metadata.annotations?.[key];
  });
}
