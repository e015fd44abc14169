import {
  controlledResources,
  firstStatusEndMs,
  podCondition,
  policyFor,
  restartsToResize,
  type Container,
  type Pod,
  type Vpa,
} from '@snug/core/api';
import { isRefusalRemembered } from '@snug/core/estimation';
import { RESOURCES, type Resource } from '@snug/core/units';

/** Signs that a workload's resizes would end as evictions. */
export interface ResizeTrouble {
  isUnsupported: boolean;
  refusedAtMs: number;
}

export const NO_RESIZE_TROUBLE: ResizeTrouble = { isUnsupported: false, refusedAtMs: -Infinity };

export function resizeTroubleOf(
  pods: readonly Pod[],
  before: ResizeTrouble,
  modelNowMs: number,
  nowMs = Date.now(),
): ResizeTrouble {
  const running = pods.filter(
    ({ status }) => status?.phase === 'Running' && status.containerStatuses?.length,
  );
  // A kubelet that can resize reports its containers' resources.
  const reportsResources = ({ status }: Pod): boolean =>
    status?.containerStatuses?.some(({ resources }) => resources !== undefined) ?? false;
  const telling = running.filter((pod) => reportsResources(pod) || nowMs >= firstStatusEndMs(pod));
  const isRefused = running.some((pod) => podCondition(pod, 'PodResizePending')?.status === 'True');
  return {
    isUnsupported: telling.length > 0 ? !telling.some(reportsResources) : before.isUnsupported,
    refusedAtMs: isRefused ? modelNowMs : before.refusedAtMs,
  };
}

export function expectsEvictions({ isUnsupported, refusedAtMs }: ResizeTrouble, nowMs: number): boolean {
  return isUnsupported || isRefusalRemembered(refusedAtMs, nowMs);
}

/** One resize carries every container's change of a resource, so any that restarts makes each such resize costly. */
export function restartingResourcesOf(containers: readonly Container[], vpa: Vpa): Resource[] {
  return RESOURCES.filter((resource) =>
    containers.some(
      (container) =>
        restartsToResize(container, resource) &&
        controlledResources(policyFor(vpa, container.name)).includes(resource),
    ),
  );
}
