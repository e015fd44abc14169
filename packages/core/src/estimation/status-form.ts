import type { ContainerPolicy, ContainerRecommendation, ResourceList } from '../api/index.ts';
import { formatAmount, RESOURCES, toAmount, tryParseQuantity, type Resource } from '../units/index.ts';
import type { ResourceEstimate } from './derive.ts';

/** A resource is absent when the policy does not control it, or when nothing is known of it. */
export interface ContainerEstimate extends Partial<Record<Resource, ResourceEstimate>> {
  containerName: string;
}

/** The estimate as the status holds it. A capped value keeps its cap's units: `500M` stays `500M`. */
export function toRecommendation(
  estimate: ContainerEstimate,
  policy?: ContainerPolicy,
): ContainerRecommendation {
  const list = (field: keyof ResourceEstimate): ResourceList => {
    const quantities: ResourceList = {};
    for (const resource of RESOURCES) {
      const amount = estimate[resource]?.[field];
      if (amount === undefined) continue;
      const caps = field === 'uncappedTarget' ? [] : [policy?.maxAllowed, policy?.minAllowed];
      const cap = caps
        .map((bounds) => tryParseQuantity(bounds?.[resource] ?? ''))
        .find((quantity) => quantity && toAmount(resource, quantity) === amount);
      quantities[resource] = formatAmount(resource, amount, cap?.family);
    }
    return quantities;
  };
  return {
    containerName: estimate.containerName,
    target: list('target'),
    lowerBound: list('lower'),
    upperBound: list('upper'),
    uncappedTarget: list('uncappedTarget'),
  };
}
