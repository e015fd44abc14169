import type { ContainerEstimate, VpaModel } from '@snug/core/estimation';
import { amountsOf, type Amounts } from '@snug/core/units';
import type { Subject } from '../tracking/subject.ts';

// An hour, where confidence counts days. Groups that began with their workload trail it by a sample or two.
const LEAST_LAG = 1 / 24;

/**
 * The sizes below which a node group may not go while it has seen less than a day and less than its workload, as after
 * a start from Prometheus: its figures in the status, or else the overall ones.
 */
export function groupHold(
  { model, nodeGroups, vpa, trustsStatus }: Subject,
  value: string,
  overall: readonly ContainerEstimate[],
): Map<string, Amounts> | undefined {
  const own = confidenceOf(nodeGroups?.models.get(value));
  if (own >= 1 || confidenceOf(model) - own < LEAST_LAG) return undefined;
  const sizes = new Map<string, Amounts>(
    overall.map(({ containerName, cpu, memory }) => [
      containerName,
      { cpu: cpu?.target, memory: memory?.target },
    ]),
  );
  const stored = vpa.status?.nodeGroups;
  const group =
    trustsStatus && stored?.label === nodeGroups?.label
      ? stored?.groups?.find((each) => each.value === value)
      : undefined;
  for (const { containerName, target } of group?.containerRecommendations ?? [])
    sizes.set(containerName, amountsOf(target));
  return sizes;
}

function confidenceOf(model: VpaModel | undefined): number {
  const containers = [...(model?.containers.values() ?? [])];
  return Math.max(0, ...containers.map(({ usage, rules }) => usage.confidence('memory', rules.settings)));
}
