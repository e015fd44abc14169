import { USAGE_ANNOTATIONS } from '@snug/core/annotations';
import { keyOf, type Pod } from '@snug/core/api';
import { RESOURCES } from '@snug/core/units';
import type { Obstacle } from '@snug/core/updates';
import type { PodTargets } from '@snug/kube';

const QUIET_MS = 3000;
/** A trace that is being played never pauses. */
const LONGEST_WAIT_MS = 20_000;

/** People patch simulated usage one pod after another. An eviction in between would take a pod from under them. */
export class UsagePatches {
  private readonly bursts = new Map<string, { sinceMs: number; quietAtMs: number }>();

  constructor(targets: PodTargets) {
    targets.pods.onChange((after, before) => {
      const vpa = after && before && differInUsage(after, before) ? targets.winnerFor(after) : undefined;
      if (vpa) this.note(keyOf(vpa), Date.now());
    });
  }

  obstacleFor(key: string, nowMs: number): Obstacle | undefined {
    const burst = this.bursts.get(key);
    const untilMs = burst ? Math.min(burst.quietAtMs, burst.sinceMs + LONGEST_WAIT_MS) : 0;
    if (nowMs >= untilMs) return undefined;
    return {
      reason: 'Updating',
      message: 'Waiting a moment for more patches of the usage annotations.',
      untilMs,
    };
  }

  forget(key: string): void {
    this.bursts.delete(key);
  }

  private note(key: string, nowMs: number): void {
    const burst = this.bursts.get(key);
    const sinceMs = burst && nowMs < burst.quietAtMs ? burst.sinceMs : nowMs;
    this.bursts.set(key, { sinceMs, quietAtMs: nowMs + QUIET_MS });
  }
}

function differInUsage(a: Pod, b: Pod): boolean {
  return RESOURCES.some((resource) => {
    const { key } = USAGE_ANNOTATIONS[resource];
    return a.metadata.annotations?.[key] !== b.metadata.annotations?.[key];
  });
}
