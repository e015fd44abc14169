import { retreat, totalOf, type Cause, type Draft, type Entry, type Size } from './draft.ts';
import { brokenRule, type Rules } from './rules.ts';
import { atLeast, atMost } from './value.ts';

/** The most that a whole pod may have of one resource. */
export interface Ceiling extends Cause {
  of: 'request' | 'limit';
  most: number;
}

/**
 * Fits the pod under each ceiling by taking back growth, evenly. No container is pushed below both its
 * start and its recommendation: a starved pod is no cure for a full quota.
 */
export function applyPodCaps(wanted: Draft, rules: Rules, outerCeilings: readonly Ceiling[]): Draft {
  const { podRange, podRequest, podLimit } = rules;
  const rangeCeilings = (['request', 'limit'] as const).flatMap((of): Ceiling[] =>
    podRange.max ? [{ reason: 'PodLimitRangeMax', by: podRange.by.max, of, most: podRange.max.amount }] : [],
  );
  // Where the pod has a value of its own, that is what counts outside it, whatever its containers have.
  const ceilings = [...rangeCeilings, ...outerCeilings].filter(
    ({ of }) => !(of === 'request' ? podRequest : podLimit),
  );
  const ownCeiling = podRequest ?? podLimit;
  if (ownCeiling) ceilings.unshift({ reason: 'PodResources', of: 'request', most: ownCeiling.amount });

  let draft = wanted;
  for (const ceiling of ceilings) {
    const fits = (tried: Draft): boolean => totalOf(tried, ceiling.of) <= ceiling.most;
    const refuges = ceiling.of === 'limit' ? [withoutHeadroom, withoutLimitGrowth] : [withoutGrowth];
    for (const refuge of refuges) draft = retreat(draft, ceiling, refuge, fits);
  }
  return keepValid(draft, rules, ceilings);
}

export function withoutGrowth({ slot: { start, grantedRequest }, request }: Entry): Size {
  return { request: request && start.request && atMost(atMost(request, start.request), grantedRequest) };
}

/** The request comes down with the limit, once the two meet. */
function withoutLimitGrowth({ slot: { start }, request, limit }: Entry): Size {
  return { request, limit: limit && atMost(limit, start.limit) };
}

function withoutHeadroom({ slot: { start }, request, limit }: Entry): Size {
  return { request, limit: limit && atLeast(atMost(limit, start.limit), request) };
}

/** The last resort, for a pod's minimum or ratio: go back towards the start, which the API server accepts. */
function keepValid(draft: Draft, rules: Rules, ceilings: readonly Ceiling[]): Draft {
  const broken = brokenRule(draft, rules);
  if (!broken) return draft;
  const start = draft.map((entry) => ({ ...entry, ...entry.slot.start }));
  if (brokenRule(start, rules)) return draft;
  const kept = ceilings.filter(({ of, most }) => totalOf(start, of) <= most);
  const isValid = (tried: Draft): boolean =>
    !brokenRule(tried, rules) && kept.every(({ of, most }) => totalOf(tried, of) <= most);
  return retreat(draft, broken, ({ slot }) => slot.start, isValid);
}
