import { currentResources, parseTime, type Pod } from '@snug/core/api';
import type { OomKill } from '@snug/core/estimation';
import { amountOf, DAY_MS } from '@snug/core/units';

const REMEMBERED_MS = 8 * DAY_MS;

/** The recent kills that a pod's status shows, each at its container's present size. */
export function oomKillsIn(pod: Pod, nowMs: number): (OomKill & { container: string })[] {
  const { metadata, spec, status } = pod;
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
  return statuses.flatMap(({ name, state, lastState }) => {
    const container = containers.find((each) => each.name === name);
    const { requests, limits } = (container && currentResources(pod, container)) ?? {};
    return [lastState?.terminated, state?.terminated]
      .filter((end) => end?.reason === 'OOMKilled')
      .map((end) => ({
        container: name,
        pod: metadata.name,
        timeMs: Math.min(nowMs, parseTime(end?.finishedAt) ?? nowMs),
        requestBytes: amountOf('memory', requests?.memory) ?? 0,
        limitBytes: amountOf('memory', limits?.memory),
      }))
      .filter(({ timeMs }) => nowMs - timeMs < REMEMBERED_MS);
  });
}
