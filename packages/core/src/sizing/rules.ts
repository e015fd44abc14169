// What the API server demands of a pod's resources, quotas aside.
import type { PodSpec } from '../api/index.ts';
import type { Resource } from '../units/index.ts';
import type { LimitRange } from './context.ts';
import { exactTotalOf, totalOf, type Cause, type Draft } from './draft.ts';
import { exceedsRatio, rangeOf, type Range } from './limit-ranges.ts';
import { isAbove, readCeiling, type Value } from './value.ts';

export interface Rules {
  containerRange: Range;
  podRange: Range;
  /** From the pod's own `spec.resources`. */
  podRequest?: Value;
  podLimit?: Value;
}

export function rulesFor(spec: PodSpec, resource: Resource, limitRanges?: readonly LimitRange[]): Rules {
  const podLimit = readCeiling(resource, spec.resources?.limits?.[resource]);
  return {
    containerRange: rangeOf(limitRanges, 'Container', resource),
    podRange: rangeOf(limitRanges, 'Pod', resource),
    podRequest: readCeiling(resource, spec.resources?.requests?.[resource]),
    podLimit,
  };
}

/** What the pod counts as: its own `spec.resources`, or else its containers. */
function podTotal(draft: Draft, rules: Rules, of: 'request' | 'limit'): number {
  return (of === 'request' ? rules.podRequest : rules.podLimit)?.amount ?? totalOf(draft, of);
}

export function brokenRule(draft: Draft, rules: Rules): Cause | undefined {
  for (const { request, limit, slot } of draft) {
    if (request && limit && request.amount > limit.amount) return { reason: 'ContainerLimit' };
    if (limit && isAbove(limit.amount, rules.podLimit)) return { reason: 'PodResources' };
    const broken = brokenRange(
      rules.containerRange,
      'Container',
      request?.amount ?? 0,
      limit?.amount ?? (slot.hasZeroLimit ? 0 : undefined),
    );
    if (broken) return broken;
  }
  const podCeiling = rules.podRequest ?? rules.podLimit;
  if (isAbove(totalOf(draft, 'request'), podCeiling)) return { reason: 'PodResources' };
  const [request, limit] = [podTotal(draft, rules, 'request'), podTotal(draft, rules, 'limit')];
  const exactly = (of: 'request' | 'limit', own: Value | undefined): number =>
    own ? own.amount * 1000 : exactTotalOf(draft, of);
  const { min, mostRatioMillis } = rules.podRange;
  // Sums of fractional sizes that were rounded up would pass a minimum or a ratio that they miss.
  const exact =
    (min ?? mostRatioMillis)
      ? ([exactly('request', rules.podRequest), exactly('limit', rules.podLimit)] as const)
      : undefined;
  const hasLimit = limit > 0 || draft.some(({ slot }) => slot.hasZeroLimit);
  return brokenRange(rules.podRange, 'Pod', request, hasLimit ? limit : undefined, exact);
}

/** A maximum demands a limit, and one of zero will do. */
function brokenRange(
  range: Range,
  type: 'Container' | 'Pod',
  request: number,
  limit: number | undefined,
  [requestMillis, limitMillis]: readonly [number, number] = [request * 1000, (limit ?? 0) * 1000],
): Cause | undefined {
  const { min, max, by } = range;
  if (
    min &&
    Math.min(requestMillis, limitMillis || Infinity) < Math.round((min.exact ?? min.amount) * 1000)
  ) {
    return { reason: `${type}LimitRangeMin`, by: by.min };
  }
  if (max && (limit === undefined || isAbove(Math.max(request, limit), max))) {
    return { reason: `${type}LimitRangeMax`, by: by.max };
  }
  if (exceedsRatio(range, requestMillis, limitMillis)) return { reason: 'LimitRangeRatio', by: by.ratio };
  return undefined;
}
