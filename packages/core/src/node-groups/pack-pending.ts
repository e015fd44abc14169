import { isTerminating, keyOf, parseTime, type Pod } from '../api/index.ts';
import { FitCheck, type Host } from '../fit/index.ts';
import { MINUTE_MS } from '../units/index.ts';
import { callsForNode, inBatches, type Batch } from './demand.ts';
import { pack, type Packing } from './packing.ts';
import type { GroupState, Situation } from './situation.ts';

/** About as long as a new node takes. */
const PATIENCE_MS = 2 * MINUTE_MS;

export function comingNodeName({ id }: GroupState, index: number): string {
  return `coming:${id}:${index}`;
}

/** Books the pending pods on present nodes. Young ones may count on the room of pods that are about to end, as after an eviction. */
export function packPending(situation: Situation, hosts: readonly Host[]): Packing {
  const { snapshot, pending, settings, nowMs } = situation;
  const isNear = (time: string | undefined): boolean =>
    Math.abs((parseTime(time) ?? 0) - nowMs) < PATIENCE_MS;
  const batches = inBatches(pending.filter((pod) => callsForNode(pod, settings, nowMs)));
  const first = packOrRepack(situation, batches, hosts);
  const patient = new Set(
    first.leftOver.filter(({ pods }) => pods.every(({ metadata }) => isNear(metadata.creationTimestamp))),
  );
  if (patient.size === 0) return first;

  const isLeaving = (pod: Pod): boolean => isTerminating(pod) && isNear(pod.metadata.deletionTimestamp);
  // On any node, since one that is being drained may hold the pod's zone.
  const leaving = [...snapshot.hosts.values()].flatMap(({ load }) =>
    [...load.tenants].filter(({ pod }) => isLeaving(pod)),
  );
  if (leaving.length === 0) return first;
  for (const { pod } of leaving) snapshot.removePod(keyOf(pod));
  const second = pack(snapshot, [...patient], hosts);
  return {
    placements: [...first.placements, ...second.placements],
    leftOver: [...first.leftOver.filter((batch) => !patient.has(batch)), ...second.leftOver],
  };
}

/**
 * A pod that can run anywhere may take the node that was ordered for a choosy one, which would then order another at
 * each scan. Otherwise the order stays the scheduler's, since it foretells how many nodes the pods will take.
 */
function packOrRepack({ snapshot, groups }: Situation, batches: Batch[], hosts: readonly Host[]): Packing {
  const coming = groups.flatMap((group) => snapshot.hosts.get(comingNodeName(group, 0)) ?? []);
  const isFinal = ({ leftOver }: Packing): boolean => leftOver.length === 0 || coming.length < 2;
  const plain = snapshot.trial(() => pack(snapshot, batches, hosts), isFinal);
  if (isFinal(plain)) return plain;

  const missed = new Set(plain.leftOver.flatMap(({ pods }) => pods));
  const isChoosy = ({ sample, requests }: Batch): boolean => {
    const check = new FitCheck(snapshot, sample, requests);
    return coming.some((host) => !check.admits(host));
  };
  const choosy = batches.filter((batch) => batch.pods.some((pod) => missed.has(pod)) && isChoosy(batch));
  const isBetter = ({ placements, leftOver }: Packing): boolean =>
    placements.length > plain.placements.length &&
    leftOver.every(({ pods }) => pods.every((pod) => missed.has(pod)));
  const repacked = snapshot.trial(
    () => pack(snapshot, [...new Set([...choosy, ...batches])], hosts),
    isBetter,
  );
  if (isBetter(repacked)) return repacked;
  for (const { pod, host } of plain.placements) snapshot.book(pod, host.name);
  return plain;
}
