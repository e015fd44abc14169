import { linesShortOfGrowth } from '../sizing/index.ts';
import { RESOURCES } from '../units/index.ts';
import { resizesInPlace, type Assessment } from './assess.ts';
import { lowersRequest } from './changes.ts';
import { holdingGrowth } from './hold-growth.ts';
import type { Situation } from './snapshot.ts';

/** A quota may count one container's growth at once, and another's cut only when the kubelet has made it. */
export function cutsFirst(whole: Assessment, situation: Situation): Assessment {
  const { pod, sizing, need } = whole;
  const { vpa, sizingContextOf } = situation.snapshot;
  if (!need.isDue || need.reason === 'BoostEnded' || !resizesInPlace(vpa) || !pod.spec.nodeName) return whole;
  const cuts = need.changes.filter(lowersRequest);
  if (!sizing || sizing.containers.length < 2 || cuts.length === 0) return whole;
  const short = linesShortOfGrowth(pod.spec, sizing.containers, sizingContextOf?.(pod).quotas);
  const held = RESOURCES.filter((resource) =>
    [short, cuts].every((list) => list.some((each) => each.resource === resource)),
  );
  return holdingGrowth(whole, held, situation);
}
