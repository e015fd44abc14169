import { allContainers, isLive, isTerminating, type Pod } from '../api/index.ts';
import type { Failure } from '../holds/index.ts';
import { boostedContainers, observedContainers, type ContainerSizing } from '../sizing/index.ts';
import { amountOf, SECOND_MS } from '../units/index.ts';
import { overwriteOf } from './back-off.ts';
import type { InFlight, Population } from './in-flight.ts';
import { createdMs, uidOf } from './pod-state.ts';
import type { Change } from './verdict.ts';

// A receipt passes through Redis, and can arrive well after its pod.
const RECEIPT_LAG_MS = 5 * SECOND_MS;

/** Judged at first sight, because a user may later replace the pod's annotations. */
export function judgeReplacement(action: InFlight, pod: Pod, population: Population): Failure | undefined {
  if (action.isAdopted) return undefined;
  const overwritten = overwriteOf(pod);
  if (!overwritten) return judgeChanges(action, pod, population);
  // An overwrite holds back its own containers alone, so it must not hide that the others came out wrong.
  const changes = action.changes.filter(({ container }) => !overwritten.containers?.includes(container));
  return (
    (changes.length > 0 ? judgeChanges({ ...action, changes }, pod, population) : undefined) ?? overwritten
  );
}

function judgeChanges(action: InFlight, pod: Pod, population: Population): Failure | undefined {
  const { name } = pod.metadata;
  // A pod from a newer template may no longer have the container that was to change.
  const names = allContainers(pod).map((container) => container.name);
  const changes = action.changes.filter(({ container }) => names.includes(container));
  const actual = ({ container, resource, of }: Change): number | undefined => {
    const resources = allContainers(pod).find((candidate) => candidate.name === container)?.resources;
    return amountOf(resource, resources?.[of === 'request' ? 'requests' : 'limits']?.[resource]);
  };
  if (observedContainers(pod) !== undefined) {
    const movedAsPlanned = (change: Change): boolean =>
      ((actual(change) ?? 0) - (change.from ?? 0)) * (change.to - (change.from ?? 0)) > 0;
    if (changes.some(movedAsPlanned)) return undefined;
    const present = population.containersOf?.(pod);
    const wanted = changes.filter((change) => !hasTargetTurned(change, action.containers, present));
    if (wanted.length === 0 && action.changes.length > 0) return undefined;
    // A startup boost hides a cut in CPU until it comes off.
    const isHidden = ({ container, resource, from = 0, to }: Change): boolean =>
      resource === 'cpu' && to < from && boostedContainers(pod).includes(container);
    const shown = wanted.filter((change) => !isHidden(change));
    // From a pod that was boosted itself, that cut is always planned, and proves nothing.
    const trustsHidden = shown.length < wanted.length && !action.wasBoosted;
    if (trustsHidden) return undefined;
    return {
      reason: 'ReplacementUnchanged',
      message: `Pod ${name} came through admission no nearer to its target than the pod that it replaced.`,
    };
  }
  const containers = [
    ...new Set(changes.filter((change) => actual(change) !== change.to).map(({ container }) => container)),
  ];
  if (containers.length === 0) return undefined;
  if (!hasOwnReceipt(action, population)) {
    const otherwise = action.hasReceipt ? ', unless another webhook undid the whole patch' : '';
    const message = `Pod ${name} was created without passing through admission${otherwise}.`;
    return { reason: 'WebhookMissed', message };
  }
  return {
    reason: 'PatchOverwritten',
    message: `Something, probably another webhook, undid admission's patch of container ${containers.join(' and ')} in pod ${name}.`,
    containers,
  };
}

/** Targets move a little all the time. Only one that has reached or crossed the old request calls a change off. */
function hasTargetTurned(
  { container, resource }: Change,
  planned: readonly ContainerSizing[] = [],
  present: readonly ContainerSizing[] = [],
): boolean {
  const [before, now] = [planned, present].map((all) => all.find(({ name }) => name === container));
  if (!before || !now) return false;
  const request = before.current.requests[resource] ?? 0;
  const directionOf = ({ recommended }: ContainerSizing): number =>
    Math.sign((recommended[resource] ?? request) - request);
  return directionOf(before) !== directionOf(now);
}

/** A receipt names the VPA and not the pod, which has no name yet. So it may be for a sibling, even one not seen yet. */
function hasOwnReceipt(
  { hasReceipt, knownUids, atMs }: InFlight,
  { pods, replicas = 0 }: Population,
): boolean {
  if (!hasReceipt || pods.filter(isLive).length < replicas) return false;
  const isRecent = (pod: Pod): boolean =>
    !knownUids.has(uidOf(pod)) || createdMs(pod) >= atMs - RECEIPT_LAG_MS;
  return !pods.some((pod) => isRecent(pod) && observedContainers(pod) !== undefined);
}

/** One that somebody deletes is no failure. */
export function judgeRefusal(replacement: Pod | undefined): Failure | undefined {
  if (replacement?.status?.phase !== 'Failed' || isTerminating(replacement)) return undefined;
  const message = `The new pod ${replacement.metadata.name} failed (${replacement.status.reason ?? 'no reason given'}).`;
  return { reason: 'ReplacementNotReady', message };
}
