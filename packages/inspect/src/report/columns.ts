import { readableAmount, type Resource } from '@snug/core/units';
import { counted, type Column } from '@snug/runtime/terminal';
import type { Footprint } from './footprint.ts';
import { moneyFormatter, type Prices } from './prices.ts';
import { marksOf, wastedShare, type NamespaceRow, type Report } from './report.ts';
import type { WorkloadRow } from './row.ts';

// What the table and Markdown both show, as plain text.

export function workloadColumns({ prices, namespaces }: Report): Column<WorkloadRow>[] {
  return [
    ...(namespaces.length > 1 ? [{ heading: 'Namespace', cell: (row: WorkloadRow) => row.namespace }] : []),
    { heading: 'Workload', cell: (row) => `${row.kind.toLowerCase()}/${row.name}` },
    { heading: 'Mode', cell: (row) => row.mode ?? '-' },
    ...footprintColumns(prices),
    { heading: 'Confidence', cell: (row) => row.confidence },
    { heading: 'Risk', cell: (row) => marksOf(row).join(', ') },
  ];
}

export function namespaceColumns({ prices }: Report): Column<NamespaceRow>[] {
  return [
    { heading: 'Namespace', cell: (row) => row.namespace },
    { heading: 'Workloads', cell: (row) => `${row.workloads}`, alignRight: true },
    ...footprintColumns(prices),
  ];
}

export function summaryLines({ total, prices, workloads }: Report): string[] {
  const money = moneyFormatter(prices.currency);
  const { requested, wasted, missing } = total.monthlyCost;
  const unknown = workloads.filter(({ confidence }) => confidence === 'none').length;
  return [
    `Wasted: ${money(wasted)} of ${money(requested)} a month (${Math.round(100 * wastedShare(total))}%): ` +
      `${readableAmount('cpu', total.wasted.cpu)} CPU and ${readableAmount('memory', total.wasted.memory)} of memory.`,
    ...(missing > 0 ? [`Raising the requests that are too low would cost ${money(missing)} a month.`] : []),
    ...(unknown > 0 ? [`Not counted: ${counted(unknown, 'workload')} with no recommendation.`] : []),
    `Amounts are requested → recommended, summed over pods. Prices: ${prices.cpuPerCoreHour} a core-hour ` +
      `and ${prices.memoryPerGibHour} a GiB-hour, in ${prices.currency}.`,
  ];
}

function footprintColumns(prices: Prices): Column<Footprint>[] {
  const money = moneyFormatter(prices.currency);
  return [
    { heading: 'Pods', cell: (row) => `${row.pods}`, alignRight: true },
    { heading: 'CPU', cell: (row) => change(row, 'cpu') },
    { heading: 'Memory', cell: (row) => change(row, 'memory') },
    { heading: 'Waste/month', cell: (row) => money(row.monthlyCost.wasted), alignRight: true },
  ];
}

function change({ requested, recommended }: Footprint, resource: Resource): string {
  if (recommended[resource] === 0) return '-';
  const from = requested[resource] === 0 ? 'none' : readableAmount(resource, requested[resource]);
  const to = readableAmount(resource, recommended[resource]);
  return from === to ? to : `${from} → ${to}`;
}
