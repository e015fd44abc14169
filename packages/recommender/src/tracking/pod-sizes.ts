import { BOOST_ANNOTATION_PREFIX } from '@snug/core/annotations';
import { resourcesIn, type Pod } from '@snug/core/api';
import { amountsOf, RESOURCES, type Amounts } from '@snug/core/units';

/** By container. */
export type Sizes = Map<string, Amounts>;

/** A boosted request as the target would be boosted again in each new pod. */
export function lastingRequestsOf(pod: Pod, container: string): Amounts {
  const requests = amountsOf(resourcesIn(pod, container)?.requests);
  const isBoosted = pod.metadata.annotations?.[BOOST_ANNOTATION_PREFIX + container] !== undefined;
  return isBoosted ? { memory: requests.memory } : requests;
}

export function raiseSize(sizes: Sizes, container: string, amounts: Amounts): void {
  const size = sizes.get(container) ?? {};
  for (const resource of RESOURCES) size[resource] = Math.max(size[resource] ?? 0, amounts[resource] ?? 0);
  sizes.set(container, size);
}
