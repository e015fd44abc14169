// A kubelet may grant an open resize at any moment, so one that is no longer right is taken back.
import {
  allContainers,
  containerStatus,
  controlledResources,
  currentResources,
  policyFor,
  restartsToResize,
} from '../api/index.ts';
import type { Pod, ResourceList, Vpa } from '../api/index.ts';
import type { UserHold } from '../holds/index.ts';
import { placesOf, readSizingRecord, type PodSizing } from '../sizing/index.ts';
import { amountsOf, RESOURCES, type Resource } from '../units/index.ts';
import { resizesInPlace, sizeFor, type Assessment } from './assess.ts';
import type { Need } from './need.ts';
import type { ReplicaGroup } from './replica-group.ts';
import { awaitsRestart, resizedAtMs, resizeStateOf, type ResizeState } from './resize-state.ts';
import type { Situation } from './snapshot.ts';
import type { ContainerResize, Decision } from './verdict.ts';

/** A request in the spec that the container does not run with yet. */
interface OpenRequest {
  container: string;
  resource: Resource;
  isOurs: boolean;
  isControlled: boolean;
}

interface Grounds {
  group: ReplicaGroup;
  hold: UserHold | undefined;
}

export function decideWithdrawal(
  { pod, sizing, need }: Assessment,
  grounds: Grounds,
  situation: Situation,
): Decision | undefined {
  const { snapshot, nowMs } = situation;
  const state = resizedAtMs(pod) === undefined ? undefined : resizeStateOf(pod, nowMs);
  if (!sizing || !state || state.reason === 'ResizeInProgress') return undefined;
  const inPlace = resizesInPlace(snapshot.vpa);
  const isResizing = inPlace && !grounds.hold;
  // While Snug resizes, it would undo anybody's change of what it controls.
  const toUndo = openRequests(pod, sizing, snapshot.vpa).filter(
    ({ isOurs, isControlled }) => isOurs || (isControlled && isResizing),
  );
  const why = inPlace ? causeInPlace(pod, need, state, toUndo, grounds) : causeInRecreate(need, state);
  if (why === undefined || toUndo.length === 0) return undefined;
  const isUnwanted = isResizing && !need.isDue;
  // A limit cannot be taken off again. With the rest undone, the node would grant it, and restart the container at once.
  if (!isUnwanted && awaitsFirstLimitWithRestart(pod)) return undefined;
  return {
    kind: 'resize',
    reason: 'ResizeWithdrawn',
    message: `back to the size that it runs at, as ${why}`,
    resizes: resizesUndoing(pod, toUndo),
    sizing: inPlace ? sizing : sizeFor(pod, { kind: 'resize', nowMs }, situation),
  };
}

function causeInPlace(
  pod: Pod,
  need: Need,
  state: ResizeState,
  toUndo: readonly OpenRequest[],
  { group, hold }: Grounds,
): string | undefined {
  // A container that is being OOM-killed restarts anyway.
  const mindsRestart = need.reason !== 'OutOfMemory';
  if (hold) {
    const isHarmful = mindsRestart && need.reason !== 'BoostEnded' && awaitsRestart(pod);
    return isHarmful ? 'updates are on hold and it would restart' : undefined;
  }
  if (!need.isDue) return 'no other is due';
  if (mindsRestart && group.cannotAffordResizeOf(pod)) return 'the workload cannot afford its restart now';
  // No later resize would replace that part, and a node grants all of a resize or none.
  const isBlocked = !state.hasFailed && toUndo.some(({ isControlled }) => !isControlled);
  return isBlocked ? 'part of the resize is no longer controlled' : undefined;
}

function causeInRecreate({ reason }: Need, state: ResizeState): string | undefined {
  return state.reason === 'ResizeDeferred' && reason !== 'BoostEnded'
    ? 'the mode no longer resizes'
    : undefined;
}

function openRequests(pod: Pod, { containers }: PodSizing, vpa: Vpa): OpenRequest[] {
  const record = readSizingRecord(pod);
  return allContainers(pod).flatMap((container) => {
    const { name } = container;
    const asked = amountsOf(container.resources?.requests);
    const running = amountsOf(currentResources(pod, container).requests);
    const written = amountsOf(record?.containers.get(name)?.written.requests);
    const controlled = containers.some((each) => each.name === name)
      ? controlledResources(policyFor(vpa, name))
      : [];
    return RESOURCES.flatMap((resource) => {
      const [to = 0, from = to] = [asked[resource], running[resource]];
      const isControlled = controlled.includes(resource);
      // Such a cut is the end of a startup boost, which nothing would ask for again.
      const endsBoost = resource === 'cpu' && !isControlled && to < from;
      if (to === from || endsBoost) return [];
      return [{ container: name, resource, isOurs: written[resource] === to, isControlled }];
    });
  });
}

function resizesUndoing(pod: Pod, toUndo: readonly OpenRequest[]): ContainerResize[] {
  return placesOf(pod.spec).flatMap(({ container: { name, resources: asked }, list }) => {
    const running = containerStatus(pod, name)?.resources;
    const own = toUndo.filter(({ container }) => container === name).map(({ resource }) => resource);
    if (!running || own.length === 0) return [];
    const [from, to] = [running, asked].map((each) => amountsOf(each?.requests));
    // A limit that changes alone goes back too.
    const undone = RESOURCES.filter(
      (resource) => own.includes(resource) || from?.[resource] === to?.[resource],
    );
    const only = (all: ResourceList = {}): ResourceList =>
      Object.fromEntries(undone.flatMap((resource) => (all[resource] ? [[resource, all[resource]]] : [])));
    return [{ name, list, resources: { requests: only(running.requests), limits: only(running.limits) } }];
  });
}

function awaitsFirstLimitWithRestart(pod: Pod): boolean {
  return allContainers(pod).some((container) =>
    RESOURCES.some(
      (resource) =>
        restartsToResize(container, resource) &&
        container.resources?.limits?.[resource] !== undefined &&
        currentResources(pod, container).limits?.[resource] === undefined,
    ),
  );
}
