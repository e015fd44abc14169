import type { Pod } from '../api/index.ts';
import { describeCap, readSizingRecord, type ContainerSizing, type PodSizing } from '../sizing/index.ts';
import { amountOf, readableAmount, type Resource } from '../units/index.ts';
import { isRemarkable } from './caps.ts';
import { raisesRequest } from './changes.ts';
import { isCure, type Due } from './need.ts';
import { isAsCreated } from './pod-state.ts';
import type { Obstacle } from './verdict.ts';

// A target has a margin of 15% by default, so a limit may take some of that.
const SHARE_WITHIN_MARGIN = 0.9;
// After an OOM kill, the default bump and margin put the target at 1.38 times the memory that was too little.
const SHARE_THAT_CURES = 0.75;

/** A LimitRange that came after the pod adds its default limits, to a resize as to a replacement. One that changed since may lower them, as may a cap. */
export function tightLimitObstacle(pod: Pod, { containers }: PodSizing, need?: Due): Obstacle | undefined {
  if (!pod.spec.nodeName) return undefined;
  const isDown = need !== undefined && isCure(pod, need);
  const memoryShareOf = ({ current, next }: ContainerSizing): number => {
    const grows = (next.limits.memory ?? 0) > (current.requests.memory ?? 0);
    return !grows ? 1 : isDown ? SHARE_THAT_CURES : SHARE_WITHIN_MARGIN;
  };
  const cpuShare = need && !outweighsThrottling(need) ? SHARE_WITHIN_MARGIN : 0;
  const message = containers
    .map(
      (each) =>
        tightLimitOf(pod, each, 'memory', memoryShareOf(each)) ??
        tightLimitOf(pod, each, 'cpu', cpuShare) ??
        (isDown ? undefined : unmanagedLossOf(pod, each)),
    )
    .find(Boolean);
  return message === undefined ? undefined : { reason: 'ReplacementTooSmall', message };
}

function outweighsThrottling({ reason, changes }: Due): boolean {
  return (
    reason === 'OutOfMemory' ||
    reason === 'BoostEnded' ||
    changes.some((change) => change.resource === 'memory' && raisesRequest(change))
  );
}

/** A limit that Snug raised before memory was switched off, or that a person did, would go back to the template's. */
function unmanagedLossOf(
  pod: Pod,
  { name, current, next, recommended }: ContainerSizing,
): string | undefined {
  const [present = 0, limit = Infinity] = [current.limits.memory, next.limits.memory];
  if (recommended.memory !== undefined || limit >= present || isRaisedLater(pod, name, 'memory', limit))
    return undefined;
  const [from, to] = [present, limit].map((bytes) => readableAmount('memory', bytes));
  return `The memory limit of container ${name} would fall from ${from} to ${to}, and no recommendation says that this is enough. Correct the template, or restart the workload if it is.`;
}

/** The pod came through admission with that limit too, so a later webhook has raised it, and would again. */
function isRaisedLater(pod: Pod, container: string, resource: Resource, limit: number): boolean {
  const noted = isAsCreated(pod) ? readSizingRecord(pod)?.containers.get(container) : undefined;
  return (
    amountOf(resource, noted?.written.limits?.[resource] ?? noted?.submitted.limits?.[resource]) === limit
  );
}

/** The limit has lowered the bounds too, so the target decides. */
function tightLimitOf(
  pod: Pod,
  { name, list, index, current, next, recommended, uncapped, write, caps }: ContainerSizing,
  resource: Resource,
  leastShare: number,
): string | undefined {
  const isFirst = current.limits[resource] === undefined;
  // Without a limit, maxAllowed has bounded only the request, and the container may use far more.
  const beyondCap = isFirst && resource === 'memory' ? uncapped?.memory : undefined;
  const [limit = Infinity, needed = 0] = [next.limits[resource], beyondCap ?? recommended[resource]];
  if (limit >= needed * leastShare) return undefined;
  const tooLittle = `one of ${readableAmount(resource, limit)} where it needs ${readableAmount(resource, needed)}`;
  const outcome = `a LimitRange or its template would give it ${tooLittle}`;
  if (isFirst) return `Container ${name} has no ${resource} limit, and ${outcome}.`;

  const present = amountOf(resource, pod.spec[list]?.[index]?.resources?.limits?.[resource]) ?? 0;
  if (isRaisedLater(pod, name, resource, limit)) return undefined;
  // An HPA that holds CPU answers throttling with more pods.
  const isLeftToHpa =
    resource === 'cpu' && caps.some((cap) => cap.resource === 'cpu' && cap.reason === 'HeldForHpa');
  if (isLeftToHpa || limit >= present) return undefined;
  const has = `Container ${name} has a ${resource} limit of ${readableAmount(resource, present)}`;
  if (write.limits?.[resource] === undefined) return `${has}, and ${outcome}.`;
  const cap = caps.findLast((each) => each.resource === 'memory' && isRemarkable(each));
  return cap && resource === 'memory'
    ? `${has}, and would get ${tooLittle}: ${describeCap(cap)}.`
    : undefined;
}
