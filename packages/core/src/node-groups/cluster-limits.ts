import { requestsOf, type FitSnapshot, type Host } from '../fit/index.ts';
import type { ScalingSettings } from './settings.ts';
import type { GroupState } from './situation.ts';

export interface Totals {
  nodes: number;
  cpu: number;
  memory: number;
}

/** How many nodes a group may add, and what stops it there. */
export interface Headroom {
  nodes: number;
  limit: string;
}

export function addToTotals(totals: Totals, { allocatable }: Host, times = 1): void {
  totals.nodes += times;
  totals.cpu += times * allocatable.cpu;
  totals.memory += times * allocatable.memory;
}

export function clusterTotals(snapshot: FitSnapshot): Totals {
  const totals = { nodes: 0, cpu: 0, memory: 0 };
  for (const host of snapshot.hosts.values()) addToTotals(totals, host);
  return totals;
}

/** `planned` nodes of this group are in the totals already, and not yet in its size. */
export function headroomOf(
  group: GroupState,
  totals: Totals,
  settings: ScalingSettings,
  planned = 0,
): Headroom {
  const { template, growthHold, maxSize, targetSize } = group;
  if (!template) return { nodes: 0, limit: 'nothing shows what its nodes are like' };
  if (growthHold) return { nodes: 0, limit: growthHold };
  const { cpu, memory } = requestsOf(template.node.status?.allocatable);
  const { maxNodesTotal, millicoresTotal, memoryBytesTotal, maxNodesPerScaleUp } = settings;
  const limits: [nodes: number, limit: string][] = [
    [maxSize - targetSize - planned, `at its maximum size of ${maxSize}`],
    [(maxNodesTotal || Infinity) - totals.nodes, 'the cluster is at --max-nodes-total'],
    [(millicoresTotal.max - totals.cpu) / (cpu || 1), 'the cluster is at --cores-total'],
    [(memoryBytesTotal.max - totals.memory) / (memory || 1), 'the cluster is at --memory-total'],
    [(maxNodesPerScaleUp || Infinity) - planned, 'at --max-nodes-per-scaleup'],
  ];
  const [nodes, limit] = limits.reduce((tightest, each) => (each[0] < tightest[0] ? each : tightest));
  return { nodes: Math.max(0, Math.floor(nodes)), limit };
}
