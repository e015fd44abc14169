import { requestsOf, type FitSnapshot, type NodeTemplate } from '../fit/index.ts';
import type { ScalingSettings } from './settings.ts';
import type { GroupState } from './situation.ts';

export interface Totals {
  nodes: number;
  cpu: number;
  memory: number;
}

export function clusterTotals(snapshot: FitSnapshot): Totals {
  const totals = { nodes: snapshot.hosts.size, cpu: 0, memory: 0 };
  for (const { allocatable } of snapshot.hosts.values()) {
    totals.cpu += allocatable.cpu;
    totals.memory += allocatable.memory;
  }
  return totals;
}

export type Headroom =
  | { nodes: number; limit: string; template: NodeTemplate }
  | { nodes: 0; limit: string; template?: never };

/** How many nodes a group may add, and what stops it there. */
export function headroomOf(group: GroupState, totals: Totals, settings: ScalingSettings): Headroom {
  const { template, description, growthHold, maxSize, targetSize } = group;
  if (!template) {
    const why = description.kind === 'missing' ? `: ${description.why}` : '';
    return { nodes: 0, limit: `nothing shows what its nodes are like${why}` };
  }
  if (growthHold) return { nodes: 0, limit: growthHold, template };
  const { cpu, memory } = requestsOf(template.node.status?.allocatable);
  const { maxNodesTotal, millicoresTotal, memoryBytesTotal, maxNodesPerScaleUp } = settings;
  const limits: [nodes: number, limit: string][] = [
    [maxSize - targetSize, `at its maximum size of ${maxSize}`],
    [maxNodesTotal > 0 ? maxNodesTotal - totals.nodes : Infinity, 'the cluster is at --max-nodes-total'],
    [(millicoresTotal.max - totals.cpu) / (cpu || 1), 'the cluster is at --cores-total'],
    [(memoryBytesTotal.max - totals.memory) / (memory || 1), 'the cluster is at --memory-total'],
    [maxNodesPerScaleUp || Infinity, 'at --max-nodes-per-scaleup'],
  ];
  const [nodes, limit] = limits.reduce((tightest, each) => (each[0] < tightest[0] ? each : tightest));
  return { nodes: Math.max(0, Math.floor(nodes)), limit, template };
}
