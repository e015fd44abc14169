// What a workload's pods show of whether a new one could start.
import { isReady, parseTime, type ContainerStatus, type Pod } from '../api/index.ts';
import { createdMs } from './pod-state.ts';
import type { Obstacle } from './verdict.ts';

// No size cures these, and the next container to start meets them too.
const BLOCKED_START = new Set([
  'ErrImagePull',
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'InvalidImageName',
  'CreateContainerConfigError',
]);

/** A container that waits for its image or its configuration, unless a pod made since has got Ready. */
export function blockedStartIn(live: readonly Pod[]): Obstacle | undefined {
  const provenMs = newestReadyMs(live);
  for (const pod of live) {
    const blocked = isReady(pod) ? undefined : blockedContainerOf(pod);
    const sinceMs = parseTime(blocked?.lastState?.terminated?.finishedAt) ?? createdMs(pod);
    if (!blocked || sinceMs <= provenMs) continue;
    const why = blocked.state?.waiting?.reason?.replace('ErrImagePull', 'ImagePullBackOff');
    return {
      reason: 'ReplacementWouldNotStart',
      message: `Container ${blocked.name} of pod ${pod.metadata.name} cannot start (${why}), so another probably could not.`,
    };
  }
  return undefined;
}

/** Those that have a node, are not Ready, and are newer than any that is. */
export function unstartedPods(live: readonly Pod[]): Pod[] {
  const provenMs = newestReadyMs(live);
  return live.filter((pod) => pod.spec.nodeName && !isReady(pod) && createdMs(pod) > provenMs);
}

function newestReadyMs(live: readonly Pod[]): number {
  return live.reduce((newestMs, pod) => (isReady(pod) ? Math.max(newestMs, createdMs(pod)) : newestMs), 0);
}

function blockedContainerOf({ status }: Pod): ContainerStatus | undefined {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].find(({ state }) =>
    BLOCKED_START.has(state?.waiting?.reason ?? ''),
  );
}
