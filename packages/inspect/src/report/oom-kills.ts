import { oomTerminations, parseTime, resourcesIn, type Pod } from '@snug/core/api';
import type { OomKill } from '@snug/core/estimation';
import { amountOf, DAY_MS } from '@snug/core/units';

const REMEMBERED_MS = 8 * DAY_MS;

/** The recent kills that a pod's status shows, each at its container's present size. */
export function oomKillsIn(pod: Pod, nowMs: number): (OomKill & { container: string })[] {
  const { metadata, status } = pod;
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
  return statuses.flatMap(({ name }) => {
    const { requests, limits } = resourcesIn(pod, name) ?? {};
    return oomTerminations(pod, name)
      .map((end) => ({
        container: name,
        pod: metadata.name,
        timeMs: Math.min(nowMs, parseTime(end.finishedAt) ?? nowMs),
        requestBytes: amountOf('memory', requests?.memory) ?? 0,
        limitBytes: amountOf('memory', limits?.memory),
      }))
      .filter(({ timeMs }) => nowMs - timeMs < REMEMBERED_MS);
  });
}
