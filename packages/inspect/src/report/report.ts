import { sumOf, type Footprint } from './footprint.ts';
import type { Prices } from './prices.ts';
import type { WorkloadRow } from './row.ts';

export interface NamespaceRow extends Footprint {
  namespace: string;
  workloads: number;
}

export interface Report {
  version: 1;
  prices: Prices;
  total: Footprint;
  namespaces: NamespaceRow[];
  workloads: WorkloadRow[];
}

export function buildReport(rows: readonly WorkloadRow[], prices: Prices): Report {
  const byNamespace = new Map<string, WorkloadRow[]>();
  for (const row of rows) {
    const siblings = byNamespace.get(row.namespace) ?? [];
    siblings.push(row);
    byNamespace.set(row.namespace, siblings);
  }
  const namespaces = [...byNamespace].map(([namespace, members]) => ({
    namespace,
    workloads: members.length,
    ...sumOf(members, prices),
  }));
  return {
    version: 1,
    prices,
    total: sumOf(rows, prices),
    namespaces: namespaces.sort(largestWasteFirst),
    workloads: rows.toSorted(largestWasteFirst),
  };
}

/** Of the cost of what is requested, from 0 to 1. */
export function wastedShare({ monthlyCost }: { monthlyCost: { requested: number; wasted: number } }): number {
  return monthlyCost.requested > 0 ? monthlyCost.wasted / monthlyCost.requested : 0;
}

/** What needs attention, the most urgent first. */
export function marksOf({ oomKilled, starved, unrequested }: WorkloadRow): string[] {
  return [
    ...(oomKilled ? ['OOM-killed'] : []),
    ...(starved.length > 0 ? [`starved of ${starved.join(' and ')}`] : []),
    ...(unrequested.length > 0 ? [`no ${unrequested.join(' or ')} request`] : []),
  ];
}

type Ranked = Footprint & { namespace: string; name?: string };

function largestWasteFirst(a: Ranked, b: Ranked): number {
  const label = ({ namespace, name = '' }: Ranked): string => `${namespace} ${name}`;
  return (
    b.monthlyCost.wasted - a.monthlyCost.wasted ||
    b.monthlyCost.missing - a.monthlyCost.missing ||
    (label(a) < label(b) ? -1 : 1)
  );
}
