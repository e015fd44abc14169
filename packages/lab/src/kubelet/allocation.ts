import { containerStatus, parseTime, podCondition } from '@snug/core/api';
import type { Container, Pod, ResourceList } from '@snug/core/api';
import { effectiveRequests, requestsOf } from '@snug/core/fit';
import type { Requests } from '@snug/core/fit';
import { readableAmount, RESOURCES } from '@snug/core/units';

export interface NodeRoom {
  allocatable: ResourceList | undefined;
  /** The node's other unfinished pods. Asked for only when a resize needs room. */
  neighbours(): Pod[];
}

export type Admission = { reason: 'Fits' } | { reason: 'Deferred' | 'Infeasible'; message: string };

/** Unlike the scheduler, a kubelet counts what it has granted to the other pods, not what they ask for. */
export function admitResize(pod: Pod, room: NodeRoom): Admission {
  const [wanted, held, whole] = [wantedRequests(pod), allocatedRequests(pod), requestsOf(room.allocatable)];
  const others = room.neighbours().map(allocatedRequests);
  let admission: Admission = { reason: 'Fits' };
  for (const resource of RESOURCES) {
    const asks = `The pod asks for ${readableAmount(resource, wanted[resource])} of ${resource}`;
    if (wanted[resource] > whole[resource]) {
      const message = `${asks}, and the node has ${readableAmount(resource, whole[resource])} in all`;
      return { reason: 'Infeasible', message };
    }
    const free = others.reduce((left, requests) => left - requests[resource], whole[resource]);
    if (wanted[resource] > Math.max(free, held[resource])) {
      admission = { reason: 'Deferred', message: `${asks}, more than the node's other pods leave` };
    }
  }
  return admission;
}

/** First those that raise no request, then higher priority, then Guaranteed, then the longest waiting. */
export function inResizeOrder(pods: Pod[]): Pod[] {
  const ranked = pods.map((pod) => ({ pod, rank: rankOf(pod) }));
  ranked.sort(
    (one, other) => one.rank.map((value, index) => value - (other.rank[index] ?? 0)).find(Boolean) ?? 0,
  );
  return ranked.map(({ pod }) => pod);
}

function rankOf(pod: Pod): number[] {
  const [wanted, held] = [wantedRequests(pod), allocatedRequests(pod)];
  return [
    Number(RESOURCES.some((resource) => wanted[resource] > held[resource])),
    -(pod.spec.priority ?? 0),
    Number(pod.status?.qosClass !== 'Guaranteed'),
    parseTime(podCondition(pod, 'PodResizePending')?.lastTransitionTime) ?? Number.MAX_SAFE_INTEGER,
  ];
}

function wantedRequests(pod: Pod): Requests {
  return effectiveRequests({ ...pod, status: undefined });
}

function allocatedRequests(pod: Pod): Requests {
  const asAllocated = (container: Container): Container => {
    const status = containerStatus(pod, container.name);
    return status?.resources
      ? { ...container, resources: { requests: status.allocatedResources } }
      : container;
  };
  const { containers, initContainers } = pod.spec;
  const spec = {
    ...pod.spec,
    containers: containers.map(asAllocated),
    initContainers: initContainers?.map(asAllocated),
  };
  return wantedRequests({ ...pod, spec });
}
