import { containerStatus, isSidecar, podCondition } from '../api/index.ts';
import type { Container, Pod, ResourceList } from '../api/index.ts';
import { amountOf } from '../units/index.ts';

/** Millicores of CPU, and whole units of every other resource, by the resource's name. */
export interface Requests {
  cpu: number;
  memory: number;
  [resource: string]: number;
}

export function noRequests(): Requests {
  return { cpu: 0, memory: 0 };
}

export function requestsOf(list: ResourceList | undefined): Requests {
  const requests = noRequests();
  for (const resource in list) requests[resource] = amountOf(resource, list[resource]) ?? 0;
  return requests;
}

export function addRequests(total: Requests, more: Requests, times = 1): Requests {
  for (const resource in more) total[resource] = (total[resource] ?? 0) + times * (more[resource] ?? 0);
  return total;
}

function raiseRequests(total: Requests, floor: Requests): Requests {
  for (const resource in floor) total[resource] = Math.max(total[resource] ?? 0, floor[resource] ?? 0);
  return total;
}

/** What the scheduler reserves for a pod, with init containers, overhead and a resize under way. */
export function effectiveRequests(pod: Pod): Requests {
  const { containers, initContainers = [], resources, overhead } = pod.spec;
  const total = noRequests();
  const startUpPeak = noRequests();
  for (const container of initContainers) {
    const requests = containerRequests(pod, container);
    if (isSidecar(container)) addRequests(total, requests);
    else raiseRequests(startUpPeak, addRequests(requests, total));
  }
  for (const container of containers) addRequests(total, containerRequests(pod, container));
  raiseRequests(total, startUpPeak);

  for (const [resource, text] of Object.entries(resources?.requests ?? {})) {
    const isPodLevel = resource === 'cpu' || resource === 'memory' || resource.startsWith('hugepages-');
    if (isPodLevel) total[resource] = amountOf(resource, text) ?? 0;
  }
  return overhead ? addRequests(total, requestsOf(overhead)) : total;
}

function containerRequests(pod: Pod, container: Container): Requests {
  // A template may give only limits, which the API server then copies to the requests.
  const wanted = requestsOf({ ...container.resources?.limits, ...container.resources?.requests });
  const status = containerStatus(pod, container.name);
  if (!status?.resources) return wanted;
  const held = raiseRequests(requestsOf(status.resources.requests), requestsOf(status.allocatedResources));
  return podCondition(pod, 'PodResizePending')?.reason === 'Infeasible' ? held : raiseRequests(held, wanted);
}
