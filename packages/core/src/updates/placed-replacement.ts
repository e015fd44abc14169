import type { Pod } from '../api/index.ts';
import { replacementOf } from '../fit/index.ts';
import { boostedContainers, sizePod, withoutBoost, type PodSizing } from '../sizing/index.ts';
import type { Candidate } from './decide-eviction.ts';
import { isCure } from './need.ts';
import type { Situation, UpdateSnapshot } from './snapshot.ts';

export interface PlacedReplacement {
  replacement: Pod;
  placement: ReturnType<NonNullable<UpdateSnapshot['place']>> | undefined;
  isBoosted: boolean;
}

/** A pod that keeps being killed, or has no node, has nothing to lose by a replacement that is Pending until its boost is given up. */
export function placedReplacement(
  kind: 'evict' | 'surge',
  { pod, sizing, need }: Candidate,
  { snapshot, settings }: Situation,
): PlacedReplacement {
  const place = ({ spec, containers }: PodSizing): PlacedReplacement => {
    const made = replacementOf({ ...pod, spec }, {}, snapshot.ownersOf?.(pod)[0]?.template);
    // Under another name, it must fit beside the old pod.
    const replacement =
      kind === 'evict'
        ? made
        : { ...made, metadata: { ...made.metadata, name: `${pod.metadata.name}-next` } };
    const isBoosted = containers.some(({ boost }) => boost === 'applied');
    return { replacement, placement: snapshot.place?.(replacement), isBoosted };
  };
  const asAdmitted = place(sizing);
  const isKilled = need.reason === 'OutOfMemory' && isCure(pod, need);
  // One that is boosted loses its boost in time, and a replacement would only start that wait again.
  const isUnplaced = !pod.spec.nodeName && boostedContainers(pod).length === 0;
  if (!(isKilled || isUnplaced) || !asAdmitted.isBoosted || asAdmitted.placement?.kind !== 'unfit')
    return asAdmitted;
  const context = withoutBoost(snapshot.sizingContextOf?.(pod) ?? { gates: settings.gates });
  const unboosted = place(sizePod(pod, snapshot.vpa, context, { kind: 'replacement' }));
  return unboosted.placement?.kind === 'fits' ? unboosted : asAdmitted;
}
