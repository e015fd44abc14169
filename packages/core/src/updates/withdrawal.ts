// A kubelet may grant an open resize at any moment, so one that is no longer right is taken back.
import { containerStatus, controlledResources, currentResources, policyFor } from '../api/index.ts';
import type { Container, Pod } from '../api/index.ts';
import type { UserHold } from '../holds/index.ts';
import { placesOf, readSizingRecord, type PodSizing } from '../sizing/index.ts';
import { amountsOf, RESOURCES, type Resource } from '../units/index.ts';
import { resizesInPlace, sizeFor, type Assessment } from './assess.ts';
import type { ReplicaGroup } from './replica-group.ts';
import { awaitsRestart, resizedAtMs, resizeStateOf, type ResizeState } from './resize-state.ts';
import type { Situation } from './snapshot.ts';
import type { Decision } from './verdict.ts';

export function decideWithdrawal(
  { pod, sizing, need }: Assessment,
  { group, hold }: { group: ReplicaGroup; hold: UserHold | undefined },
  situation: Situation,
): Decision | undefined {
  const { snapshot, nowMs } = situation;
  const state = resizedAtMs(pod) === undefined ? undefined : resizeStateOf(pod, nowMs);
  if (!sizing || !state || state.reason === 'ResizeInProgress') return undefined;
  if (!resizesInPlace(snapshot.vpa)) {
    const isOurs = placesOf(pod.spec).some(({ container }) => askedByUs(pod, container).length > 0);
    if (!isOurs || state.reason !== 'ResizeDeferred' || need.reason === 'BoostEnded') return undefined;
    return withdrawal(
      pod,
      sizeFor(pod, { kind: 'resize', nowMs }, situation),
      ', as the mode no longer resizes',
    );
  }
  // A container that is being OOM-killed restarts anyway.
  const mindsRestart = need.reason !== 'OutOfMemory';
  if (hold) {
    const isHarmful = mindsRestart && need.reason !== 'BoostEnded' && awaitsRestart(pod);
    return isHarmful ? withdrawal(pod, sizing, ', as updates are on hold and it would restart') : undefined;
  }
  if (!need.isDue) return withdrawal(pod, sizing, '');
  if (mindsRestart && group.cannotAffordResizeOf(pod))
    return withdrawal(pod, sizing, ', as the workload cannot afford its restart now');
  return asksForUncontrolled(pod, sizing, state, situation)
    ? withdrawal(pod, sizing, ', as part of the resize is no longer controlled')
    : undefined;
}

/** No later resize would replace that part, and a node grants all of a resize or none. */
function asksForUncontrolled(
  pod: Pod,
  sizing: PodSizing,
  state: ResizeState,
  { snapshot }: Situation,
): boolean {
  if (state.hasFailed) return false;
  return placesOf(pod.spec).some(({ container }) => {
    const controlled = isManaged(container, sizing)
      ? controlledResources(policyFor(snapshot.vpa, container.name))
      : [];
    return askedByUs(pod, container).some((resource) => !controlled.includes(resource));
  });
}

function withdrawal(pod: Pod, sizing: PodSizing, why: string): Decision | undefined {
  const resizes = placesOf(pod.spec).flatMap(({ container, list }) => {
    const { name } = container;
    const resources = containerStatus(pod, name)?.resources;
    const open = isManaged(container, sizing) ? openRequests(pod, container) : askedByUs(pod, container);
    return resources && open.length > 0 ? [{ name, list, resources }] : [];
  });
  if (resizes.length === 0) return undefined;
  const message = `back to the size that it runs at${why}`;
  return { kind: 'resize', reason: 'ResizeWithdrawn', message, resizes, sizing };
}

function isManaged({ name }: Container, { containers }: PodSizing): boolean {
  return containers.some((container) => container.name === name);
}

function openRequests(pod: Pod, container: Container): Resource[] {
  const [asked, running] = [container.resources, currentResources(pod, container)].map((each) =>
    amountsOf(each?.requests),
  );
  return RESOURCES.filter((resource) => (running?.[resource] ?? asked?.[resource]) !== asked?.[resource]);
}

/** Somebody else's resize of what Snug does not manage is theirs to keep. */
function askedByUs(pod: Pod, container: Container): Resource[] {
  const written = amountsOf(readSizingRecord(pod)?.containers.get(container.name)?.written.requests);
  const asked = amountsOf(container.resources?.requests);
  return openRequests(pod, container).filter((resource) => written[resource] === asked[resource]);
}
