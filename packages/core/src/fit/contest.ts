// The scheduler knows of no booking, and puts each replacement wherever it fits at that moment.
import { controllerOf, keyOf, type Pod } from '../api/index.ts';
import { FitCheck } from './fit-check.ts';
import { hostPortsOf } from './host-ports.ts';
import type { Host } from './host.ts';
import type { FitSnapshot } from './snapshot.ts';

/** A replacement that has no node yet. */
export interface Arrival {
  pod: Pod;
  /** The key of the pod that it replaces. */
  replacesKey: string;
  /** That pod frees no room for it, as in a rolling restart. */
  comesFirst?: boolean;
}

interface Contestant {
  arrival: Arrival;
  check: FitCheck;
  admitted: Map<Host, boolean>;
}

/**
 * An arrival that could leave the newcomer without a node, or be left without one by it, in some order of
 * scheduling. It errs towards naming one. `leavingKeys` are of further pods whose room the arrivals may await.
 */
export function contenderOf(
  snapshot: FitSnapshot,
  newcomer: Arrival,
  arrivals: readonly Arrival[],
  leavingKeys: readonly string[] = [],
): Arrival | undefined {
  // A replacement that is itself evicted makes way for its own.
  const others = arrivals.filter(({ pod }) => keyOf(pod) !== newcomer.replacesKey);
  if (others.length === 0) return undefined;
  const vacated = snapshot.hosts.get(snapshot.nodeNameOf(newcomer.replacesKey) ?? '');
  return snapshot.trial(() => {
    for (const { pod, replacesKey, comesFirst } of [newcomer, ...others]) {
      snapshot.release(keyOf(pod));
      snapshot.removePod(keyOf(pod));
      if (!comesFirst) snapshot.removePod(replacesKey);
    }
    for (const key of leavingKeys) snapshot.removePod(key);
    const enter = (arrival: Arrival): Contestant => ({
      arrival,
      check: new FitCheck(snapshot, arrival.pod),
      admitted: new Map(),
    });
    const [own, rest] = [enter(newcomer), others.map(enter)];
    const all = [own, ...rest];
    const [threat] = oustersOf(own, all);
    const isEndangered = (victim: Contestant): boolean => {
      const ousters = oustersOf(victim, all);
      // The freed room may let a third one in.
      return ousters.has(own) || (ousters.size > 0 && vacated !== undefined && isAdmitted(victim, vacated));
    };
    return (threat ?? rest.find(isEndangered))?.arrival;
  });
}

/** Those that fit one of the victim's nodes, if they are enough to fill them all. */
function oustersOf(victim: Contestant, all: readonly Contestant[]): Set<Contestant> {
  const ousters = new Set<Contestant>();
  let needed = 0;
  for (const host of victim.check.candidates()) {
    if (!victim.check.admits(host)) continue;
    const rivals = all.filter((each) => each !== victim && isAdmitted(each, host));
    needed += fewestToFill(host, victim, rivals);
    if (needed >= all.length) return new Set();
    for (const rival of rivals) ousters.add(rival);
  }
  return needed <= ousters.size ? ousters : new Set();
}

function isAdmitted({ check, admitted }: Contestant, host: Host): boolean {
  if (!admitted.has(host)) admitted.set(host, check.admits(host));
  return admitted.get(host) === true;
}

/** How many of the rivals it takes until the victim no longer fits. Infinity if it fits beside them all. */
function fewestToFill(
  { allocatable, load }: Host,
  victim: Contestant,
  rivals: readonly Contestant[],
): number {
  const { pod, requests } = victim.check;
  const ownerUid = controllerOf(pod)?.uid;
  if (keepsSiblingsAway(pod) && rivals.some(({ check }) => controllerOf(check.pod)?.uid === ownerUid))
    return 1;
  const freeSlots = (allocatable['pods'] ?? 0) - load.tenants.size;
  let fewest = freeSlots <= rivals.length ? freeSlots : Infinity;
  for (const [resource, wanted] of Object.entries(requests)) {
    if (wanted === 0) continue;
    const spare = (allocatable[resource] ?? 0) - (load.requested[resource] ?? 0) - wanted;
    const amounts = rivals.map(({ check }) => check.requests[resource] ?? 0);
    fewest = Math.min(fewest, fewestAbove(spare, amounts));
  }
  return fewest;
}

function fewestAbove(spare: number, amounts: number[]): number {
  if (amounts.reduce((sum, amount) => sum + amount, 0) <= spare) return Infinity;
  let taken = 0;
  return amounts.sort((a, b) => b - a).findIndex((amount) => (taken += amount) > spare) + 1;
}

function keepsSiblingsAway({ spec }: Pod): boolean {
  const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.length > 0 || hostPortsOf(spec).length > 0;
}
