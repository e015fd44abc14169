import { containerStatus, type Pod, type ResourceRequirements } from '@snug/core/api';
import { amountOf, SECOND_MS } from '@snug/core/units';

// A kubelet may report a resize as done, and only then a kill that came first.
const REPORTING_LAG_MS = 5 * SECOND_MS;

/** A container's memory has just been raised. A kill of that same run still counts at the old size. */
export interface Growth {
  container: string;
  restartCount: number | undefined;
  from: ResourceRequirements;
  untilMs: number;
}

/** Undefined when there are none, as for nearly every pod. */
export function recentGrowths(
  pod: Pod,
  before: Pod | undefined,
  known: readonly Growth[] | undefined,
  nowMs: number,
): Growth[] | undefined {
  const growths = known?.filter(({ untilMs }) => nowMs < untilMs) ?? [];
  const { containerStatuses = [], initContainerStatuses = [] } = before?.status ?? {};
  for (const { name, restartCount, resources } of [...containerStatuses, ...initContainerStatuses]) {
    if (resources && memoryBytes(containerStatus(pod, name)?.resources) > memoryBytes(resources))
      growths.push({ container: name, restartCount, from: resources, untilMs: nowMs + REPORTING_LAG_MS });
  }
  return growths.length > 0 ? growths : undefined;
}

function memoryBytes({ limits, requests }: ResourceRequirements = {}): number {
  return amountOf('memory', limits?.memory ?? requests?.memory) ?? 0;
}
