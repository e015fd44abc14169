import { isReady, type Pod } from '../api/index.ts';
import type { PodSizing } from '../sizing/index.ts';
import { decideResize } from './decide-resize.ts';
import { isCure, type Due } from './need.ts';
import { isSurplus } from './ordinals.ts';
import { holdsUpOwnRestartAtMs } from './own-restart.ts';
import { isPlainGrowth } from './plain-growth.ts';
import type { ReplicaGroup } from './replica-group.ts';
import type { Situation } from './snapshot.ts';
import type { Decision, Obstacle } from './verdict.ts';

/** A rollout or a scale-down that is stuck on a Pending or OOM-killed pod would never end without its cure. */
export function rolloutObstacle(
  pod: Pod,
  need: Due,
  group: ReplicaGroup,
  situation: Situation,
): Obstacle | undefined {
  if (need.reason === 'BoostEnded') return undefined;
  if (group.replicas === 0)
    return { reason: 'RolloutInProgress', message: `${group.name} is scaling to zero.` };
  if (isCure(pod, need)) return undefined;
  if (isSurplus(pod, group.owner))
    return {
      reason: 'RolloutInProgress',
      message: `${group.name} is scaling down, and will remove pod ${pod.metadata.name}.`,
    };
  if (!group.rollout) return undefined;
  const untilMs = holdsUpOwnRestartAtMs(pod, situation);
  if (situation.nowMs >= (untilMs ?? Infinity)) return undefined;
  const { isStuck, stuckAtMs } = group.rollout;
  return {
    reason: 'RolloutInProgress',
    message: isStuck
      ? 'The rollout is paused, or a pod of it does not get Ready. Until it ends, pods only grow, and only in place.'
      : 'Waiting for the rollout to end. Its new pods are sized as they start.',
    untilMs: untilMs ?? stuckAtMs,
  };
}

/** Its old pods may serve for days. */
export function growthInStuckRollout(
  pod: Pod,
  sizing: PodSizing,
  need: Due,
  group: ReplicaGroup,
  situation: Situation,
): Decision | undefined {
  const stays = group.replicas > 0 && !isSurplus(pod, group.owner) && isReady(pod);
  if (!group.rollout?.isStuck || !stays || !isPlainGrowth(pod, need.changes)) return undefined;
  const resize = decideResize(pod, sizing, need, group, situation);
  return resize.kind === 'resize' ? resize : undefined;
}
