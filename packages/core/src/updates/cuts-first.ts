import { containerStatus, podCondition, type Pod } from '../api/index.ts';
import { linesShortOfGrowth, withResources, type ContainerSizing } from '../sizing/index.ts';
import { amountOf, RESOURCES, type Resource } from '../units/index.ts';
import { resizesInPlace, sizeFor, type Assessment } from './assess.ts';
import { holdingGrowth } from './hold-growth.ts';
import { needOf } from './need.ts';
import { resizeStateOf } from './resize-state.ts';
import type { Situation } from './snapshot.ts';

/** A quota may count one container's growth at once, and another's cut only when the kubelet has made it. */
export function cutsFirst(whole: Assessment, situation: Situation): Assessment {
  const { pod, sizing, need } = whole;
  const { vpa, sizingContextOf } = situation.snapshot;
  if (need.reason === 'BoostEnded' || !resizesInPlace(vpa) || !pod.spec.nodeName) return whole;
  if (!sizing || sizing.containers.length < 2) return whole;
  if (!need.isDue) return awaitingCut(whole, situation);
  const short = linesShortOfGrowth(pod.spec, sizing.containers, sizingContextOf?.(pod).quotas);
  const held = RESOURCES.filter(
    (resource) =>
      short.some((line) => line.resource === resource) &&
      sizing.containers.some((container) => hasNewCut(pod, container, resource)),
  );
  // The quota has counted growth that is in the spec already, unless the node found it infeasible.
  const isCounted = podCondition(pod, 'PodResizePending')?.reason !== 'Infeasible';
  const cut = holdingGrowth(whole, held, situation, isCounted ? 'asked' : 'running');
  // The cut is due for the growth that waits on it, however slight it is by itself.
  return { ...cut, need: { ...need, changes: cut.need.changes } };
}

/** An open cut frees no room, so the pod only seems to be fine. Withdrawn, it would be due again at once. */
function awaitingCut(whole: Assessment, situation: Situation): Assessment {
  const { pod } = whole;
  const { snapshot, nowMs } = situation;
  if (!resizeStateOf(pod, nowMs) || !snapshot.sizingContextOf?.(pod).quotas?.length) return whole;
  const spec = withResources(
    pod.spec,
    ({ name, resources }) => containerStatus(pod, name)?.resources ?? resources ?? {},
  );
  const withdrawn = { ...pod, spec };
  const need = needOf(withdrawn, sizeFor(withdrawn, { kind: 'resize', nowMs }, situation), situation);
  return need.isDue ? { ...whole, need } : whole;
}

/** One that is in the spec already has gone first, and the sizing counts on no room from it. */
function hasNewCut(
  { spec }: Pod,
  { list, index, current, next }: ContainerSizing,
  resource: Resource,
): boolean {
  const resources = spec[list]?.[index]?.resources;
  const falls = (side: 'requests' | 'limits'): boolean => {
    const asked = amountOf(resource, resources?.[side]?.[resource]) ?? 0;
    return (next[side][resource] ?? Infinity) < Math.min(asked, current[side][resource] ?? 0);
  };
  // The limit of a growing request is held with it, so its cut could not go first.
  const grows = (next.requests[resource] ?? 0) > (current.requests[resource] ?? 0);
  return falls('requests') || (falls('limits') && !grows);
}
