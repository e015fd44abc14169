import { currentResources, type Pod } from '../api/index.ts';
import { RESOURCES, type Resource } from '../units/index.ts';
import { bandOf } from './bounds.ts';
import { requestToWrite } from './draft.ts';
import type { Plan } from './plan.ts';
import type { ContainerSizing } from './result.ts';
import type { Subject } from './subjects.ts';
import { allocationOf, sameAllocation, textOf } from './value.ts';

/** Reads one container's figures out of a plan, which is kept by resource. */
export function containerSizing(pod: Pod, subject: Subject, position: number, plan: Plan): ContainerSizing {
  const { container, list, index, submitted, lasting, defaulted } = subject;
  const current = allocationOf(currentResources(pod, container));
  const sizing: ContainerSizing = {
    name: container.name,
    list,
    index,
    current,
    submitted,
    recommended: {},
    target: {},
    lowerBound: {},
    upperBound: {},
    next: { requests: {}, limits: {} },
    write: {},
    caps: [],
    ...(subject.boost && { boost: subject.boost }),
  };
  if (lasting && !sameAllocation(allocationOf(lasting), allocationOf(submitted))) sizing.proportion = lasting;
  if (defaulted) sizing.defaulted = defaulted;
  for (const resource of RESOURCES) fillIn(sizing, resource, position, plan, pod.spec.nodeName !== undefined);
  return sizing;
}

function fillIn(
  sizing: ContainerSizing,
  resource: Resource,
  position: number,
  plan: Plan,
  isPlaced: boolean,
): void {
  const { wishes, settled, final, lower, upper } = plan[resource];
  const [wish, steady, entry] = [wishes[position], settled[position], final[position]];
  if (!wish || !steady || !entry) return;
  if (wish.recommended !== undefined) sizing.recommended[resource] = wish.recommended;
  if ((wish.uncapped ?? 0) > (wish.recommended ?? 0)) (sizing.uncapped ??= {})[resource] = wish.uncapped;
  if (wish.values.target) {
    const placedRequest = isPlaced ? sizing.current.requests[resource] : 0;
    const band = bandOf(steady, lower[position], upper[position], placedRequest);
    for (const field of ['target', 'lowerBound', 'upperBound'] as const) {
      if (band[field] !== undefined) sizing[field][resource] = band[field];
    }
  }

  const isBoosted = (entry.request?.amount ?? 0) > (steady.request?.amount ?? 0);
  if (isBoosted) sizing.boost = 'applied';
  if (entry.request) sizing.next.requests[resource] = entry.request.amount;
  if (entry.limit) sizing.next.limits[resource] = entry.limit.amount;
  sizing.caps.push(...entry.caps);
  const request = requestToWrite(entry);
  if (!(steady.isFree || isBoosted) || !request) return;
  (sizing.write.requests ??= {})[resource] = textOf(resource, request);
  if (entry.limit && entry.slot.scalesLimit)
    (sizing.write.limits ??= {})[resource] = textOf(resource, entry.limit);
}
