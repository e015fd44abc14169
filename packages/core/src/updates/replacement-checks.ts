import { isReady, type Pod } from '../api/index.ts';
import {
  describeCap,
  restartRefusal,
  type Cap,
  type ContainerSizing,
  type PodSizing,
} from '../sizing/index.ts';
import { readableAmount } from '../units/index.ts';
import { creationObstacle, isShortOfQuota } from './creation-failure.ts';
import type { Candidate } from './decide-eviction.ts';
import { isCure, type Due } from './need.ts';
import { ordinalOf } from './ordinals.ts';
import type { UpdateSnapshot } from './snapshot.ts';
import { tightLimitObstacle } from './tight-limit.ts';
import type { Obstacle } from './verdict.ts';

/** Why the pod that would come in this one's place is not worth having. */
export function replacementObstacle(
  kind: 'evict' | 'surge',
  candidate: Candidate,
  snapshot: UpdateSnapshot,
): Obstacle | undefined {
  const { pod, sizing, need } = candidate;
  const context = kind === 'surge' ? snapshot.sizingContextOf?.(pod) : undefined;
  const quotas = [...(context?.quotas ?? []), ...(context?.countingQuotas ?? [])];
  const refusal = sizing.refusal ?? restartRefusal(sizing.spec, quotas);
  return (
    sizingObstacle(pod, { ...sizing, refusal }, need) ??
    closedNodeObstacle(candidate, snapshot) ??
    quotaCpuObstacle(candidate) ??
    failingControllerObstacle(candidate) ??
    stagedTemplateObstacle(candidate)
  );
}

/** A full quota is left out: that is foreseen, and smaller pods may be its cure. */
function failingControllerObstacle({ pod, group }: Candidate): Obstacle | undefined {
  const { owner, live, replicas } = group;
  if (!owner?.creationFailure || isShortOfQuota(owner) || !isReady(pod) || live.length >= replicas)
    return undefined;
  return creationObstacle(owner);
}

/** The part that holds for any eviction, a drain's too. */
export function sizingObstacle(pod: Pod, sizing: PodSizing, need?: Due): Obstacle | undefined {
  if (!sizing.refusal) return tightLimitObstacle(pod, sizing, need) ?? starvationObstacle(pod, sizing);
  return {
    reason: 'ReplacementWouldBeRefused',
    message: `The replacement would be refused: ${sizing.refusal.message}.`,
  };
}

/** A running pod keeps the memory that it has, while a new one gets only what its caps leave. */
function starvationObstacle(pod: Pod, { containers }: PodSizing): Obstacle | undefined {
  if (!pod.spec.nodeName) return undefined;
  const message = containers.map(lostMemoryOf).find(Boolean);
  return message === undefined ? undefined : { reason: 'ReplacementTooSmall', message };
}

function lostMemoryOf({ name, current, next, lowerBound, caps }: ContainerSizing): string | undefined {
  const bytes = next.requests.memory ?? Infinity;
  const cap = caps.findLast(({ resource }) => resource === 'memory');
  if (!cap || bytes >= Math.min(current.requests.memory ?? 0, lowerBound.memory ?? 0)) return undefined;
  return `Container ${name} would come back with ${readableAmount('memory', bytes)}, less than it has and needs: ${describeCap(cap)}.`;
}

/** A cordon is usually lifted again, and the pod would be evicted once more to get its CPU back. */
function closedNodeObstacle(
  { pod, sizing, need }: Candidate,
  snapshot: UpdateSnapshot,
): Obstacle | undefined {
  const starved = sizing.containers.find((container) => losesCpuTo('LargestNode', container));
  if (!starved || need.reason === 'OutOfMemory' || !snapshot.sizingContextOf?.(pod).closedNodeRoom)
    return undefined;
  const cpu = readableAmount('cpu', starved.next.requests.cpu ?? 0);
  return {
    reason: 'ReplacementTooSmall',
    message: `Node ${pod.spec.nodeName} is cordoned or tainted, and on any other, container ${starved.name} would get ${cpu} of CPU, less than it has and needs.`,
  };
}

/** Memory that is lacking is worth some CPU, and so is room for a sibling that the quota refuses. */
function quotaCpuObstacle({ pod, sizing, need, group }: Candidate): Obstacle | undefined {
  const lacksMemory =
    need.reason === 'OutOfMemory' ||
    sizing.containers.some(
      ({ current, lowerBound }) => (current.requests.memory ?? 0) < (lowerBound.memory ?? 0),
    );
  if (!pod.spec.nodeName || lacksMemory || isShortOfQuota(group.owner)) return undefined;
  const starved = sizing.containers.find((container) => losesCpuTo('ResourceQuota', container));
  if (!starved) return undefined;
  const cpu = readableAmount('cpu', starved.next.requests.cpu ?? 0);
  return {
    reason: 'ReplacementTooSmall',
    message: `A quota would leave container ${starved.name} of a new pod ${cpu} of CPU, less than it has and needs.`,
  };
}

function losesCpuTo(cause: Cap['reason'], { current, next, lowerBound, caps }: ContainerSizing): boolean {
  return (
    caps.some(({ reason, resource }) => reason === cause && resource === 'cpu') &&
    (next.requests.cpu ?? Infinity) < Math.min(current.requests.cpu ?? 0, lowerBound.cpu ?? 0)
  );
}

/** `OnDelete` and a partition leave it to a person or an operator when a pod changes its template, and so its version. */
function stagedTemplateObstacle({ pod, need, group }: Candidate): Obstacle | undefined {
  const { stagedRevision, partition } = group.owner ?? {};
  const isBelowPartition = partition !== undefined && ordinalOf(pod) < partition.ordinal;
  const next = stagedRevision ?? (isBelowPartition ? partition : undefined);
  const own = next && pod.metadata.labels?.[next.label];
  if (!own || own === next.value || isCure(pod, need)) return undefined;
  const { name } = pod.metadata;
  return {
    reason: 'TemplateChanged',
    message: stagedRevision
      ? `${group.name} has the strategy OnDelete, so an eviction would also move pod ${name} to its new template.`
      : `Pod ${name} is below the partition of ${group.name}, so an eviction would also move it back to the old template.`,
  };
}
