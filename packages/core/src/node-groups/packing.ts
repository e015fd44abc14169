import { keyOf, type Pod } from '../api/index.ts';
import { FitCheck, type FitSnapshot, type Host } from '../fit/index.ts';
import type { Batch } from './demand.ts';

export interface Placement {
  pod: Pod;
  host: Host;
}

export interface Packing {
  placements: Placement[];
  leftOver: Batch[];
}

/** Supplies one more node that takes the checked pod, if it can. */
type OpenNode = (check: FitCheck) => Host | undefined;

/** Books each pod on a node that takes it. Run it inside a trial of the snapshot. */
export function pack(
  snapshot: FitSnapshot,
  batches: readonly Batch[],
  hosts: Host[],
  open?: OpenNode,
): Packing {
  const packing: Packing = { placements: [], leftOver: [] };
  for (const batch of batches) {
    // The old pod makes way for its own replacement alone: nobody else may count on its room.
    if (batch.replaces) snapshot.removePod(keyOf(batch.replaces));
    const placed = packBatch(snapshot, batch, hosts, open);
    if (batch.replaces) snapshot.setPod(batch.replaces);
    for (const placement of placed) packing.placements.push(placement);
    if (placed.length < batch.pods.length)
      packing.leftOver.push({ ...batch, pods: batch.pods.slice(placed.length) });
  }
  return packing;
}

function packBatch(snapshot: FitSnapshot, batch: Batch, hosts: Host[], open?: OpenNode): Placement[] {
  const check = new FitCheck(snapshot, batch.sample, batch.requests);
  if (check.doubt) return [];
  const placements: Placement[] = [];
  let cursor = 0;
  // Going on from the last node that took a twin saves passing over the full ones again.
  const nextHost = (): Host | undefined => {
    for (let tried = 0; tried < hosts.length; tried++, cursor = (cursor + 1) % hosts.length) {
      const host = hosts[cursor];
      if (host && check.admits(host)) return host;
    }
    const opened = open?.(check);
    if (opened) cursor = hosts.push(opened) - 1;
    return opened;
  };
  for (const pod of batch.pods) {
    const host = nextHost();
    if (!host) break;
    check.count(snapshot.book(pod, host.name, batch.requests));
    placements.push({ pod, host });
  }
  return placements;
}
