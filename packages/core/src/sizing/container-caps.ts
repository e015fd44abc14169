import { adjust, sizeAt, type Cause, type Draft } from './draft.ts';
import { exceedsRatio, type Range } from './limit-ranges.ts';
import type { Rules } from './rules.ts';
import { atLeast, atMost, scale, type Value } from './value.ts';

/** Makes each container valid on its own. A limit gives way before a request does. */
export function applyContainerCaps(wanted: Draft, { containerRange, podLimit }: Rules): Draft {
  const { min, max, by } = containerRange;
  let draft = adjust(wanted, { reason: 'MaxLimit' }, ({ slot, limit }, request) =>
    slot.maxLimit && slot.scalesLimit && limit
      ? { request: atMost(request, slot.maxLimit), limit: atMost(limit, slot.maxLimit) }
      : undefined,
  );
  if (min) {
    draft = adjust(draft, { reason: 'ContainerLimitRangeMin', by: by.min }, ({ slot }, request) =>
      request.amount < min.amount ? sizeAt(slot, min) : undefined,
    );
  }
  if (max) draft = lowerTo(draft, { reason: 'ContainerLimitRangeMax', by: by.max }, max);
  if (podLimit?.amount) draft = lowerTo(draft, { reason: 'PodResources' }, podLimit);
  return keepRatio(draft, containerRange);
}

function lowerTo(draft: Draft, cause: Cause, ceiling: Value): Draft {
  return adjust(draft, cause, ({ slot, limit }, request) => ({
    request: atMost(request, ceiling),
    limit: limit && slot.scalesLimit ? atMost(limit, ceiling) : limit,
  }));
}

function keepRatio(draft: Draft, range: Range): Draft {
  const { mostRatioMillis, by } = range;
  if (!mostRatioMillis) return draft;
  return adjust(draft, { reason: 'LimitRangeRatio', by: by.ratio }, ({ slot, limit }, request) => {
    if (!limit || !exceedsRatio(range, request.amount, limit.amount)) return undefined;
    if (slot.scalesLimit) {
      let { amount } = scale(request, mostRatioMillis, 1000);
      if (exceedsRatio(range, request.amount, amount)) amount -= 1;
      return { request, limit: atLeast({ amount, family: limit.family }, request) };
    }
    let { amount } = scale(limit, 1000, mostRatioMillis, 'up');
    if (exceedsRatio(range, amount, limit.amount)) amount += 1;
    return { request: atMost({ amount, family: request.family }, limit), limit };
  });
}
