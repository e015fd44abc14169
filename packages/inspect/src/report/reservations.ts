import { currentResources, isSidecar, recommendationFor } from '@snug/core/api';
import type { ContainerRecommendation, Pod, Vpa } from '@snug/core/api';
import { amountsOf, MIB, type Amounts, type Resource } from '@snug/core/units';
import type { Totals } from './prices.ts';

/** A request, beside what it should be. */
export interface Reservation {
  request: number;
  wanted: number;
  starvesBelow: number;
}

const USUAL_POD_FLOOR: Totals = { cpu: 25, memory: 250 * MIB };

/** One for each container with a recommendation, or one for them all where the pod has a request of its own. */
export function reservationsOf(pod: Pod, vpa: Vpa, resource: Resource): Reservation[] {
  const requests = [...requestsIn(pod)];
  const among = requests.filter(([name]) => recommendationFor(vpa, name)).length;
  const reservations: Reservation[] = [];
  let forOthers = 0;
  for (const [name, { [resource]: request = 0 }] of requests) {
    const recommendation = recommendationFor(vpa, name);
    const wanted = amountsOf(recommendation?.target)[resource];
    if (!recommendation || wanted === undefined) forOthers += request;
    else
      reservations.push({ request, wanted, starvesBelow: starvationLine(recommendation, resource, among) });
  }
  const podRequest = amountsOf(pod.spec.resources?.requests)[resource];
  if (podRequest === undefined || reservations.length === 0) return reservations;
  const sum = (field: keyof Reservation): number => reservations.reduce((all, each) => all + each[field], 0);
  return [{ request: podRequest - forOthers, wanted: sum('wanted'), starvesBelow: sum('starvesBelow') }];
}

/** A request below the lower bound starves, unless only a floor or `minAllowed` holds that bound up. */
function starvationLine(recommendation: ContainerRecommendation, resource: Resource, among: number): number {
  const need = amountsOf(recommendation.uncappedTarget ?? recommendation.target)[resource] ?? 0;
  const line = Math.min(need, amountsOf(recommendation.lowerBound)[resource] ?? need);
  return line <= USUAL_POD_FLOOR[resource] / among ? 0 : line;
}

export function requestsIn(pod: Pod): Map<string, Amounts> {
  const running = [...pod.spec.containers, ...(pod.spec.initContainers ?? []).filter(isSidecar)];
  return new Map(running.map((each) => [each.name, amountsOf(currentResources(pod, each).requests)]));
}
