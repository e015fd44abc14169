import type { PodSpec } from '../api/index.ts';
import type { NodeRoom } from '../fit/index.ts';
import { RESOURCES, type Resource } from '../units/index.ts';
import { overheadOf } from './charge.ts';
import { totalOf, type Draft } from './draft.ts';
import { withoutGrowth, type Ceiling } from './pod-caps.ts';

/** Of a node, for the daemons that are awaited on it. */
const MOST_SPARED = 0.25;

/**
 * CPU and memory must fit on one node, so this picks the node that gives most of what is wanted.
 * When no node holds the pod even without its growth, a cap cannot help, and there is none.
 */
export function nodeCeilings(
  spec: PodSpec,
  wanted: Record<Resource, Draft>,
  rooms: readonly NodeRoom[] = [],
): Partial<Record<Resource, Ceiling>> {
  if (rooms.length === 0) return {};
  const needs = RESOURCES.map((resource) => {
    const smallest = wanted[resource].map((entry) =>
      entry.isFree ? { ...entry, ...withoutGrowth(entry) } : entry,
    );
    const overhead = overheadOf(spec, resource);
    const [least, most] = [totalOf(smallest, 'request'), totalOf(wanted[resource], 'request')];
    return { resource, overhead, least: least + overhead, most: most + overhead };
  });
  // Memory counts double: a pod short of it dies, where one short of CPU only slows.
  const score = (room: NodeRoom): number =>
    needs.reduce((product, { resource, most }) => {
      const share = most === 0 ? 1 : Math.min(1, room[resource] / most);
      return product * (resource === 'memory' ? share ** 2 : share);
    }, 1);

  let best: NodeRoom | undefined;
  for (const room of rooms) {
    if (needs.some(({ resource, least }) => least > room[resource])) continue;
    if (!best || score(room) > score(best)) best = room;
  }
  if (!best) return {};
  const ceilings: Partial<Record<Resource, Ceiling>> = {};
  for (const { resource, overhead, least, most } of needs) {
    const room = best[resource];
    // Only a pod that would take the whole node gives way, since an awaited daemon may never come, or ask for less.
    const spared = most > room ? Math.min(best.awaited?.[resource] ?? 0, Math.floor(room * MOST_SPARED)) : 0;
    ceilings[resource] = {
      reason: 'LargestNode',
      by: best.name,
      of: 'request',
      most: Math.max(least, room - spared) - overhead,
    };
  }
  return ceilings;
}
