import { controllerOf } from '../api/index.ts';
import type { FitCheck } from './fit-check.ts';
import { hostPortsOf } from './host-ports.ts';
import type { Host } from './host.ts';
import { requiredTerms, termSelects, type NamespaceLabels } from './pod-terms.ts';

/** One of several pods that have no node yet. */
export interface Contestant {
  check: FitCheck;
  /** Whether it may come to a node, as far as that has been asked. */
  admitted: Map<Host, boolean>;
  labels: NamespaceLabels;
}

export function isAdmitted({ check, admitted }: Contestant, host: Host): boolean {
  if (!admitted.has(host)) admitted.set(host, check.admits(host));
  return admitted.get(host) === true;
}

/** Those that can take one of the victim's nodes from it, if they are enough to take them all. */
export function oustersOf(victim: Contestant, all: readonly Contestant[]): Set<Contestant> {
  const ousters = new Set<Contestant>();
  const exclusive = exclusiveSiblingsOf(victim, all);
  let needed = 0;
  for (const host of victim.check.candidates()) {
    if (!victim.check.admits(host)) continue;
    const rivals = all.filter((each) => each !== victim && isAdmitted(each, host));
    const siblings = exclusive.filter((each) => isAdmitted(each, host));
    const byRoom = fewestToFill(host, victim, rivals);
    needed += siblings.length > 0 ? 1 : byRoom;
    if (needed >= all.length) return new Set();
    for (const rival of byRoom === Infinity ? siblings : rivals) ousters.add(rival);
  }
  return needed <= ousters.size ? ousters : new Set();
}

/** Its siblings, if it shares a node with none. */
function exclusiveSiblingsOf(victim: Contestant, all: readonly Contestant[]): Contestant[] {
  const { pod } = victim.check;
  const shunsItsLike = requiredTerms(pod, 'podAntiAffinity').some((term) =>
    termSelects(term, pod, victim.labels),
  );
  if (!shunsItsLike && hostPortsOf(pod.spec).length === 0) return [];
  return all.filter(
    (each) => each !== victim && controllerOf(each.check.pod)?.uid === controllerOf(pod)?.uid,
  );
}

/** How many of the rivals it takes until the victim no longer fits. Infinity if it fits beside them all. */
function fewestToFill(
  { allocatable, load }: Host,
  victim: Contestant,
  rivals: readonly Contestant[],
): number {
  const freeSlots = (allocatable['pods'] ?? 0) - load.tenants.size;
  let fewest = freeSlots <= rivals.length ? freeSlots : Infinity;
  for (const [resource, wanted] of Object.entries(victim.check.requests)) {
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
