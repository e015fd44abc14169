import { isDeepStrictEqual } from 'node:util';
import { isLive, isReady, keyOf, type Pod, type Vpa } from '@snug/core/api';
import type { Obstacle } from '@snug/core/updates';
import type { SharedBudget } from '@snug/kube/fit';
import { describeError } from '@snug/runtime';

/** Why the budget that is shared with `snug nodes` does not cover the evictions in the ledger. */
export async function sharedBudgetObstacle(
  budget: Pick<SharedBudget, 'covers'>,
): Promise<Obstacle | undefined> {
  try {
    if (await budget.covers()) return undefined;
    return {
      reason: 'ClusterBusy',
      message: 'Pods that "snug nodes" is moving use up --max-pending-replacements.',
    };
  } catch (error) {
    const message = `Cannot draw on the disruption budget that is shared with "snug nodes": ${describeError(error)}.`;
    return { reason: 'UpdateFailed', message };
  }
}

/** Of the pods that a plan was made from, one that served has stopped. */
export function hasLostReadyPod(planned: readonly Pod[], now: Pick<Map<string, Pod>, 'get'>): boolean {
  const serves = (pod?: Pod): boolean => pod !== undefined && isLive(pod) && isReady(pod);
  return planned.some((pod) => serves(pod) && !serves(now.get(keyOf(pod))));
}

/** Neither its spec nor its annotations have changed. */
export function asksTheSame(now: Vpa | undefined, before: Vpa): boolean {
  const wishesOf = (vpa?: Vpa): unknown[] => [
    vpa?.metadata.uid,
    vpa?.metadata.generation,
    vpa?.metadata.annotations,
  ];
  return now === before || isDeepStrictEqual(wishesOf(now), wishesOf(before));
}
