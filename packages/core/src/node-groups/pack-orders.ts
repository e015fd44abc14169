import { keyOf, type Pod } from '../api/index.ts';
import type { Host } from '../fit/index.ts';
import { SECOND_MS } from '../units/index.ts';
import { isExpendable, type Batch } from './demand.ts';
import { pack, type Packing } from './packing.ts';
import type { Situation } from './situation.ts';

/** Books the ordered replacements. A node that came after its order still counts once expendable pods have filled it, as they would the next. */
export function packOrders(situation: Situation, batches: readonly Batch[], hosts: readonly Host[]): Packing {
  const { snapshot, settings, orders } = situation;
  const { placements, leftOver: unplaced } = pack(snapshot, batches, hosts);
  const leftOver: Batch[] = [];
  const fillersByHost = new Map<Host, Pod[]>();
  for (const batch of unplaced) {
    const { sinceMs = Infinity } = orders.find(({ pod }) => pod === batch.replaces) ?? {};
    // Creation times are in whole seconds.
    const later = hosts.filter(({ createdMs }) => createdMs + SECOND_MS > sinceMs);
    for (const host of later.filter((each) => !fillersByHost.has(each))) {
      const fillers = [...host.load.tenants]
        .filter(({ pod, isDaemon }) => !isDaemon && isExpendable(pod, settings))
        .map(({ pod }) => pod);
      for (const pod of fillers) snapshot.removePod(keyOf(pod));
      fillersByHost.set(host, fillers);
    }
    const second = pack(snapshot, [batch], later);
    placements.push(...second.placements);
    leftOver.push(...second.leftOver);
  }
  for (const pod of [...fillersByHost.values()].flat()) snapshot.setPod(pod);
  return { placements, leftOver };
}
