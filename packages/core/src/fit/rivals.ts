import { controllerOf, keyOf, type Pod } from '../api/index.ts';
import { findPlace, offerFor, type Fit } from './find-place.ts';
import { FitCheck } from './fit-check.ts';
import type { Host } from './host.ts';
import { Misfits } from './misfits.ts';
import type { FitSnapshot } from './snapshot.ts';

/** Each one costs two fit checks, and a batch queue may hold thousands. */
const MOST_RIVALS = 50;

/**
 * As `findPlace`, for the replacement of a running pod. The room that its eviction frees goes first to
 * Pending pods that fit it, since the scheduler has had them in its queue for longer.
 */
export function findPlaceAfterEviction(
  snapshot: FitSnapshot,
  replacement: Pod,
  misfits = new Misfits(snapshot),
): Fit {
  const place = misfits.findPlace(replacement);
  const host = place.kind === 'fits' ? snapshot.hosts.get(place.nodeName) : undefined;
  if (!host || snapshot.nodeNameOf(keyOf(replacement)) !== host.name) return place;
  const left = placeAfterRivals(snapshot, host, replacement) ?? place;
  const victim = left.kind === 'fits' ? misfits.victimOf(replacement) : undefined;
  if (left.kind !== 'fits' || !victim) return left;
  return { ...left, victim, group: offerFor(snapshot, replacement)?.group };
}

function placeAfterRivals(snapshot: FitSnapshot, host: Host, replacement: Pod): Fit | undefined {
  const rivals = rivalsOn(snapshot, host, replacement);
  if (rivals.length === 0) return undefined;
  return snapshot.without(keyOf(replacement), () => {
    const winners = rivals.filter((rival) => {
      const fits = new FitCheck(snapshot, rival).admits(host);
      if (fits) snapshot.setPod({ ...rival, spec: { ...rival.spec, nodeName: host.name } });
      return fits;
    });
    const left = findPlace(snapshot, replacement);
    if (!winners[0] || left.kind === 'fits') return left;
    return {
      ...left,
      message: `Pending pod ${keyOf(winners[0])} would take the freed room; ${left.message}`,
    };
  });
}

function rivalsOn(snapshot: FitSnapshot, host: Host, replacement: Pod): Pod[] {
  const rivals: Pod[] = [];
  const ownerUid = controllerOf(replacement)?.uid;
  let asked = 0;
  for (const pod of snapshot.unschedulable.values()) {
    // If a sibling gets the room, the workload has lost nothing.
    if (ownerUid !== undefined && controllerOf(pod)?.uid === ownerUid) continue;
    if ((pod.spec.priority ?? 0) < (replacement.spec.priority ?? 0)) continue;
    const check = new FitCheck(snapshot, pod);
    // One that seems to fit already is held up by something that the eviction does not change.
    if (!check.doubt && !check.admits(host)) rivals.push(pod);
    if (++asked === MOST_RIVALS) break;
  }
  return rivals;
}
