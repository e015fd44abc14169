// A pod's own `spec.resources`, whose gaps the API server fills in from its containers.
import type { PodSpec } from '../api/index.ts';
import { amountOf, RESOURCES, type Resource } from '../units/index.ts';
import { containersTotal } from './charge.ts';
import type { Allocation, SizingContext } from './context.ts';
import { placesOf } from './places.ts';
import { overlay, SIDES } from './value.ts';

/** The spec as admission will see a replacement's: what was filled in from this pod's size does not bind the next. */
export function beforeFilling(spec: PodSpec, { template, fillsPodResourcesLate }: SizingContext): PodSpec {
  return fillsPodResourcesLate && template && statesOwnResources(template)
    ? { ...spec, resources: template.resources }
    : spec;
}

/** With those filled-in values that are not just the containers' sum, for which a missing one stands anyway. */
export function afterFilling(spec: PodSpec): PodSpec {
  if (!statesOwnResources(spec)) return spec;
  const { requests, limits } = overlay(spec.resources);
  const containers = placesOf(spec).map(({ container }) => overlay(container.resources));
  for (const [name, limit] of Object.entries(limits)) {
    const isAsked = containers.some((each) => (each.requests[name] ?? each.limits[name]) !== undefined);
    if (!isAsked || name.startsWith('hugepages-')) requests[name] ??= limit;
  }
  for (const resource of RESOURCES) {
    const request = requests[resource];
    if (request === undefined || containers.some((each) => each.limits[resource] === undefined)) continue;
    if ((amountOf(resource, request) ?? 0) > containersTotal(spec, 'limits', resource))
      limits[resource] ??= request;
  }
  return { ...spec, resources: { requests, limits } };
}

/** Whether a replacement would have this value of the pod's filled in anew. */
export function wasFilledIn(
  spec: PodSpec,
  side: keyof Allocation,
  resource: Resource,
  context: SizingContext,
): boolean {
  const valueIn = ({ resources }: PodSpec): unknown => resources?.[side]?.[resource];
  return valueIn(spec) !== undefined && valueIn(beforeFilling(spec, context)) === undefined;
}

/** No resize could take a boost off, or it would become the pod's own request and stay reserved. */
export function wouldKeepBoost(
  spec: PodSpec,
  { fillsPodResourcesLate, refusesResizes }: SizingContext,
): boolean {
  if (refusesResizes === 'all' || spec.os?.name === 'windows') return true;
  const isFilledIn = fillsPodResourcesLate === true && spec.resources?.requests?.cpu === undefined;
  return statesOwnResources(spec) && (refusesResizes !== undefined || isFilledIn);
}

export function statesOwnResources({ resources }: PodSpec): boolean {
  return SIDES.some((side) => RESOURCES.some((resource) => resources?.[side]?.[resource] !== undefined));
}
