import { monthlyCost, type Prices, type Totals } from './prices.ts';

/** Millicores and bytes, summed over the pods, of the containers and resources that have a recommendation. */
export interface Footprint {
  pods: number;
  requested: Totals;
  recommended: Totals;
  /** Requested above the recommendation. One pod's excess does not make up for another's lack. */
  wasted: Totals;
  missing: Totals;
  monthlyCost: { requested: number; recommended: number; wasted: number; missing: number };
}

export function sumOf(parts: readonly Footprint[], prices: Prices): Footprint {
  const sum = (pick: (part: Footprint) => number): number => parts.reduce((all, part) => all + pick(part), 0);
  const totals = (field: Sum): Totals => ({
    cpu: sum((part) => part[field].cpu),
    memory: sum((part) => part[field].memory),
  });
  const sums = {
    requested: totals('requested'),
    recommended: totals('recommended'),
    wasted: totals('wasted'),
    missing: totals('missing'),
  };
  return priced(
    sum(({ pods }) => pods),
    sums,
    prices,
  );
}

type Sum = keyof Footprint['monthlyCost'];

export function priced(pods: number, sums: Record<Sum, Totals>, prices: Prices): Footprint {
  const cost = (field: Sum): number => Math.round(monthlyCost(sums[field], prices) * 100) / 100;
  return {
    pods,
    ...sums,
    monthlyCost: {
      requested: cost('requested'),
      recommended: cost('recommended'),
      wasted: cost('wasted'),
      missing: cost('missing'),
    },
  };
}

export function zero(): Totals {
  return { cpu: 0, memory: 0 };
}
