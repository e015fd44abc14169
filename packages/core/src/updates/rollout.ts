import { isLive, isReady, type Pod } from '../api/index.ts';
import { ROLLOUT_POD_LABEL } from '../fit/index.ts';
import { createdMs } from './pod-state.ts';
import { bySiblings, groupKeyOf } from './siblings.ts';
import type { Situation, UpdateSnapshot } from './snapshot.ts';
import { firstUnstartedIn } from './start-failure.ts';

export interface Rollout {
  /** It is paused, or a new pod has had its time. */
  isStuck: boolean;
  /** When it will be, if a new pod stays unready. */
  stuckAtMs?: number;
}

/** The rollout that the pod's controller takes part in. */
export function rolloutOf(pod: Pod, situation: Situation): Rollout | undefined {
  const { snapshot, settings, nowMs } = situation;
  if (isPausedMidway(pod, snapshot)) return { isStuck: true };
  const isRollingOut =
    snapshot.ownersOf?.(pod).some((owner) => owner.rollingOut) ||
    snapshot.target?.rollingOut ||
    hasOtherArgoRevision(pod, snapshot.pods);
  if (!isRollingOut) return undefined;
  const sinceMs = [...bySiblings(snapshot.pods.filter(isLive)).values()].map((siblings) => {
    const unstarted = firstUnstartedIn(siblings, situation);
    return unstarted && !isReady(unstarted) ? createdMs(unstarted) : Infinity;
  });
  const stuckAtMs = Math.min(...sinceMs) + settings.replacementTimeoutMs;
  if (nowMs >= stuckAtMs) return { isStuck: true };
  return { isStuck: false, stuckAtMs: Number.isFinite(stuckAtMs) ? stuckAtMs : undefined };
}

/** The tolerance is counted by ReplicaSet, so each part of the Deployment would spend one of its own. */
function isPausedMidway(pod: Pod, { ownersOf, pods }: UpdateSnapshot): boolean {
  const [replicaSet, deployment] = ownersOf?.(pod) ?? [];
  if (!deployment?.isPaused) return false;
  const isOfOtherRevision = (other: Pod): boolean =>
    isLive(other) && groupKeyOf(other) !== groupKeyOf(pod) && ownersOf?.(other)[1] === deployment;
  return replicaSet?.replicas !== deployment.replicas || pods.some(isOfOtherRevision);
}

/** Of a custom kind, only the scale is read. An Argo Rollout shows its rollout by its pods. */
function hasOtherArgoRevision(pod: Pod, all: readonly Pod[]): boolean {
  const revisionOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[ROLLOUT_POD_LABEL];
  const own = revisionOf(pod);
  return own !== undefined && all.some((other) => isLive(other) && (revisionOf(other) ?? own) !== own);
}
