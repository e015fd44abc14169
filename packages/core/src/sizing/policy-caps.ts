// The caps that upstream VPA applies, in its order and with its rounding, so that the same numbers come out.
import { adjustRequests, type Draft, type Size, type Slot } from './draft.ts';
import type { Range } from './limit-ranges.ts';
import { atLeast, atMost, scale, type Value } from './value.ts';

export function applyPolicyCaps(recommended: Draft, podRange: Range, containerRange: Range): Draft {
  let draft = scaleIntoPodRange(recommended, podRange);
  const { min, max, by } = containerRange;
  if (min) {
    draft = adjustRequests(draft, { reason: 'ContainerLimitRangeMin', by: by.min }, (request, slot) =>
      atLeast(atLeast(request, requestWhoseLimitIs(min, slot)), min),
    );
  }
  if (max) {
    draft = adjustRequests(draft, { reason: 'ContainerLimitRangeMax', by: by.max }, (request, slot) =>
      atMost(request, requestWhoseLimitIs(max, slot)),
    );
  }
  draft = adjustRequests(draft, { reason: 'MinAllowed' }, (request, slot) =>
    atLeast(request, slot.minAllowed),
  );
  draft = adjustRequests(draft, { reason: 'MaxAllowed' }, (request, slot) =>
    atMost(request, slot.maxAllowed),
  );
  return adjustRequests(draft, { reason: 'ContainerLimit' }, (request, slot) =>
    slot.scalesLimit ? request : atMost(request, slot.start.limit),
  );
}

function requestWhoseLimitIs(bound: Value, { proportion }: Slot): Value | undefined {
  if (!proportion.limit) return undefined;
  return proportion.request ? scale(proportion.request, bound.amount, proportion.limit.amount) : bound;
}

/** Scales the recommended containers by one factor. The others keep what they have. */
function scaleIntoPodRange(draft: Draft, { min, max, by }: Range): Draft {
  if (!min && !max) return draft;
  const requests = split(draft, 'request');
  const limits = split(draft, 'limit');
  if (min && requests.movable > 0 && requests.movable + requests.fixed < min.amount) {
    return adjustRequests(draft, { reason: 'PodLimitRangeMin', by: by.min }, (request) =>
      scale(request, min.amount - requests.fixed, requests.movable, 'up'),
    );
  }
  if (max && limits.fixed < max.amount && limits.movable + limits.fixed > max.amount) {
    return adjustRequests(draft, { reason: 'PodLimitRangeMax', by: by.max }, (request) =>
      scale(request, max.amount - limits.fixed, limits.movable),
    );
  }
  if (min && limits.movable > 0 && limits.movable + limits.fixed < min.amount) {
    return adjustRequests(draft, { reason: 'PodLimitRangeMin', by: by.min }, (request) =>
      scale(request, min.amount - limits.fixed, limits.movable),
    );
  }
  return draft;
}

function split(draft: Draft, of: keyof Size): { movable: number; fixed: number } {
  const sums = { movable: 0, fixed: 0 };
  for (const entry of draft) {
    if (entry.slot.role === 'init') continue;
    const isMovable = entry.isFree && (of === 'request' || entry.slot.scalesLimit);
    sums[isMovable ? 'movable' : 'fixed'] += entry[of]?.amount ?? 0;
  }
  return sums;
}
