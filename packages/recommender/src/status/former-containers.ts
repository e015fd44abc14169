import type { ContainerRecommendation } from '@snug/core/api';
import type { ContainerEstimate, VpaModel } from '@snug/core/estimation';
import { amountsOf } from '@snug/core/units';
import type { Subject } from '../tracking/subject.ts';

/**
 * For the containers that only older pods still run. Their policy may have gone with them, so they keep to the
 * resources that `published` has, and may grow but not shrink. Each shares the floor with those of its own pods.
 */
export function formerEstimates(
  { containerNames, formerLineUps }: Subject,
  model: VpaModel,
  published: readonly ContainerRecommendation[],
  nowMs: number,
): ContainerEstimate[] {
  const former = published.filter(({ containerName }) => !containerNames.includes(containerName));
  return former.flatMap(({ containerName, target }) => {
    const lineUp = formerLineUps.find((names) => names.includes(containerName));
    if (!lineUp) return [];
    const holdAt = new Map([[containerName, amountsOf(target)]]);
    const estimates = model.recommend(nowMs, { containerNames: lineUp, holdAt });
    const own = estimates.find((each) => each.containerName === containerName);
    const [cpu, memory] = [target.cpu ? own?.cpu : undefined, target.memory ? own?.memory : undefined];
    return (cpu ?? memory) ? [{ containerName, cpu, memory }] : [];
  });
}
