import type { Pod } from '../api/index.ts';
import type { ContainerSizing, PodSizing } from '../sizing/index.ts';
import { readableAmount, type Resource } from '../units/index.ts';
import { isCure, type Due } from './need.ts';
import type { Obstacle } from './verdict.ts';

// A target has a margin of 15% by default, so a pod that grows may give up some of that.
const LEAST_SHARE_OF_TARGET = 0.9;

/** A LimitRange that came after the pod adds its default limits, to a resize as to a replacement. */
export function tightLimitObstacle(pod: Pod, { containers }: PodSizing, need?: Due): Obstacle | undefined {
  if (!pod.spec.nodeName) return undefined;
  // Throttling is the lesser harm where the pod is down, or must go for another cause.
  const maySuffer = !need || isCure(pod, need) || need.reason === 'BoostEnded';
  const message = containers
    .map((each) => tightLimitOf(each, 'memory') ?? (maySuffer ? undefined : tightLimitOf(each, 'cpu')))
    .find(Boolean);
  return message === undefined ? undefined : { reason: 'ReplacementTooSmall', message };
}

/** The limit has lowered the bounds too, so the target decides. */
function tightLimitOf(container: ContainerSizing, resource: Resource): string | undefined {
  const { name, current, next, recommended, caps } = container;
  const isCapped = caps.some((cap) => cap.resource === resource && cap.reason === 'ContainerLimit');
  if (!isCapped || current.limits[resource] !== undefined) return undefined;
  const [limit = Infinity, needed = 0] = [next.limits[resource], recommended[resource]];
  const grows = limit > (current.requests[resource] ?? 0);
  if (limit >= needed * (grows ? LEAST_SHARE_OF_TARGET : 1)) return undefined;
  return `Container ${name} has no ${resource} limit, and would get one of ${readableAmount(resource, limit)} where it needs ${readableAmount(resource, needed)}.`;
}
