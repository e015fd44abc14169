// What a workload's pods show of whether a new one could start.
import { isReady, parseTime, type ContainerStatus, type Pod } from '../api/index.ts';
import { belongsToNode } from '../fit/index.ts';
import { DAY_MS } from '../units/index.ts';
import { createdMs, isAvailable, newestCreationMs } from './pod-state.ts';
import type { Situation } from './snapshot.ts';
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
export function blockedStartIn(live: readonly Pod[], nowMs: number): Obstacle | undefined {
  let provenMs: number | undefined;
  for (const pod of live) {
    const blocked = isReady(pod) ? undefined : blockedContainerOf(pod);
    if (!blocked) continue;
    provenMs ??= newestCreationMs(live.filter(isReady));
    const sinceMs = parseTime(blocked.lastState?.terminated?.finishedAt) ?? createdMs(pod);
    if (sinceMs <= provenMs) continue;
    const why = blocked.state?.waiting?.reason?.replace('ErrImagePull', 'ImagePullBackOff');
    // An image may be missing for one node alone, as for its architecture, and a daemon cannot move.
    const untilMs = belongsToNode(pod) && why?.includes('Image') ? sinceMs + DAY_MS : undefined;
    if (nowMs >= (untilMs ?? Infinity)) continue;
    return {
      reason: 'ReplacementWouldNotStart',
      message: `Container ${blocked.name} of pod ${pod.metadata.name} cannot start (${why}), so another probably could not.`,
      untilMs,
    };
  }
  return undefined;
}

/** Of one controller's pods, the oldest that has a node, is not available, and is newer than any that is. */
export function firstUnstartedIn(live: readonly Pod[], situation: Situation): Pod | undefined {
  const provenMs = newestCreationMs(live.filter((pod) => isAvailable(pod, situation)));
  return live
    .filter((pod) => pod.spec.nodeName && createdMs(pod) > provenMs)
    .sort((a, b) => createdMs(a) - createdMs(b))[0];
}

function blockedContainerOf({ status }: Pod): ContainerStatus | undefined {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].find(({ state }) =>
    BLOCKED_START.has(state?.waiting?.reason ?? ''),
  );
}
