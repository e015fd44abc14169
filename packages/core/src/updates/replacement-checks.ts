import { isReady, type Pod } from '../api/index.ts';
import { describeCap, quotaRefusal, type PodSizing } from '../sizing/index.ts';
import { readableAmount } from '../units/index.ts';
import { whyNotCreated } from './back-off.ts';
import type { Candidate } from './decide-eviction.ts';
import { isCure } from './need.ts';
import type { UpdateSnapshot } from './snapshot.ts';
import type { Obstacle } from './verdict.ts';

/** Why the pod that would come in this one's place is not worth having. */
export function replacementObstacle(
  kind: 'evict' | 'surge',
  candidate: Candidate,
  snapshot: UpdateSnapshot,
): Obstacle | undefined {
  const { pod, sizing } = candidate;
  // A pod that starts first is charged to the quotas beside the old one.
  const quotas = kind === 'surge' ? snapshot.sizingContextOf?.(pod).quotas : undefined;
  const refusal = sizing.refusal ?? quotaRefusal(sizing.spec, pod.spec, quotas, { kind: 'creation' });
  return (
    sizingObstacle(pod, { ...sizing, refusal }) ??
    failingControllerObstacle(candidate) ??
    stagedTemplateObstacle(candidate)
  );
}

/** A full quota is left out: that is foreseen, and smaller pods may be its cure. */
function failingControllerObstacle({ pod, group: { owner } }: Candidate): Obstacle | undefined {
  if (!owner?.creationFailure || owner.creationFailure.includes('exceeded quota') || !isReady(pod))
    return undefined;
  return { reason: 'ReplacementWouldBeRefused', message: whyNotCreated(owner).trim() };
}

/** The part that holds for any eviction, a drain's too. */
export function sizingObstacle(pod: Pod, sizing: PodSizing): Obstacle | undefined {
  if (!sizing.refusal) return starvationObstacle(pod, sizing);
  return {
    reason: 'ReplacementWouldBeRefused',
    message: `The replacement would be refused: ${sizing.refusal.message}.`,
  };
}

/** A running pod keeps the memory that it has, while a new one gets only what a quota or the nodes have left. */
function starvationObstacle(pod: Pod, { containers }: PodSizing): Obstacle | undefined {
  if (!pod.spec.nodeName) return undefined;
  for (const { name, current, next, recommended, lowerBound, caps } of containers) {
    const bytes = next.requests.memory ?? Infinity;
    const cap = caps.findLast(({ resource }) => resource === 'memory');
    // A limit that the pod lacks, as from a LimitRange that came later, has lowered the bounds too.
    const isNewLimit = cap?.reason === 'ContainerLimit' && current.limits.memory === undefined;
    const least = isNewLimit
      ? recommended.memory
      : Math.min(current.requests.memory ?? 0, lowerBound.memory ?? 0);
    if (!cap || bytes >= (least ?? 0)) continue;
    return {
      reason: 'ReplacementTooSmall',
      message: `Container ${name} would come back with ${readableAmount('memory', bytes)}, less than it has and needs: ${describeCap(cap)}.`,
    };
  }
  return undefined;
}

/** `OnDelete` leaves it to a person or an operator when a pod moves to a new template, which may not even fit a node. */
function stagedTemplateObstacle({ pod, need, group }: Candidate): Obstacle | undefined {
  const staged = group.owner?.stagedRevision;
  const own = staged && pod.metadata.labels?.[staged.label];
  if (!own || own === staged.value || isCure(pod, need)) return undefined;
  return {
    reason: 'TemplateChanged',
    message: `${group.name} has the strategy OnDelete, so an eviction would also move pod ${pod.metadata.name} to its new template.`,
  };
}
