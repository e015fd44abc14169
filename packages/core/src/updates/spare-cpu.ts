import type { Pod } from '../api/index.ts';
import { SIDES, type ContainerSizing } from '../sizing/index.ts';
import { amountOf, amountsOf } from '../units/index.ts';
import { resizesInPlace, type Assessment } from './assess.ts';
import { holdingGrowth } from './hold-growth.ts';
import { uidOf } from './pod-state.ts';
import { resizeStateOf } from './resize-state.ts';
import type { Situation } from './snapshot.ts';

/** A node grants all of a resize or none, so CPU that it has no room for must not hold up the cure of an OOM kill. */
export function sparingCpu(whole: Assessment, situation: Situation): Assessment {
  const { pod, sizing, need } = whole;
  if (need.reason !== 'OutOfMemory' || !sizing || !resizesInPlace(situation.snapshot.vpa)) return whole;
  const state = resizeStateOf(pod, situation.nowMs);
  // More CPU mends no failure, and would be deferred and taken back over and over.
  if (state?.hasFailed && sizing.containers.every((container) => addsAtMostCpu(pod, container)))
    return { ...whole, sizing: { ...sizing, differs: false } };
  const lacksRoom = state && state.reason !== 'ResizeInProgress' && !state.hasFailed;
  const isCpuHeld = lacksRoom && sizing.containers.some((container) => awaitsCpu(pod, container));
  if (!isCpuHeld && !situation.snapshot.memory?.setbacks.get(uidOf(pod))?.isBeyondNode) return whole;
  return holdingGrowth(whole, ['cpu'], situation);
}

function awaitsCpu({ spec }: Pod, { list, index, current }: ContainerSizing): boolean {
  const asked = amountOf('cpu', spec[list]?.[index]?.resources?.requests?.cpu);
  return (asked ?? 0) > (current.requests.cpu ?? Infinity);
}

function addsAtMostCpu({ spec }: Pod, { list, index, next }: ContainerSizing): boolean {
  return SIDES.every((side) => {
    const asked = amountsOf(spec[list]?.[index]?.resources?.[side]);
    return next[side].memory === asked.memory && (next[side].cpu ?? 0) >= (asked.cpu ?? 0);
  });
}
