import { restartsToResize, type Container } from '../api/index.ts';
import type { Resource } from '../units/index.ts';
import { resizesInPlace, sizeFor, type Assessment } from './assess.ts';
import { raisesRequest } from './changes.ts';
import { needOf } from './need.ts';
import { isPlainGrowth, tightens } from './plain-growth.ts';
import type { ReplicaGroup } from './replica-group.ts';
import type { Situation } from './snapshot.ts';
import type { Verdict } from './verdict.ts';

/** Of a resize that has to wait, the growth, if that is due by itself and might go ahead. */
export function growthOf(
  { pod, need }: Assessment,
  { reason }: Verdict,
  group: ReplicaGroup,
  situation: Situation,
): Assessment | undefined {
  const { snapshot, nowMs } = situation;
  const mayGrow =
    reason === 'ToleranceReached'
      ? group.mayGrowPastTolerance
      : reason === 'RolloutInProgress' && group.rollout?.isStuck;
  if (!mayGrow || !resizesInPlace(snapshot.vpa) || need.reason === 'BoostEnded') return undefined;
  if (!need.changes.some(raisesRequest) || isPlainGrowth(pod, need.changes)) return undefined;

  const keeps = (container: Container, name: Resource): boolean => {
    const own = need.changes.filter(
      (change) => change.container === container.name && change.resource === name,
    );
    return restartsToResize(container, name) || !own.some(raisesRequest) || own.some(tightens);
  };
  const sizing = sizeFor(pod, { kind: 'resize', nowMs, keeps }, situation);
  const growth = needOf(pod, sizing, situation);
  return growth.isDue && isPlainGrowth(pod, growth.changes) ? { pod, sizing, need: growth } : undefined;
}
