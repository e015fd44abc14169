import { controllerOf, type Pod } from '../api/index.ts';
import { hardSpreadConstraints } from './domains.ts';
import { FitCheck } from './fit-check.ts';
import { foeTestOf } from './foes.ts';
import { domainOf, type Host } from './host.ts';
import type { FitSnapshot } from './snapshot.ts';

/** One of several pods that have no node yet. It is good until the snapshot changes. */
export class Contestant {
  private readonly check: FitCheck;
  private readonly admitted = new Map<Host, boolean>();
  private readonly isFoe: (other: Pod) => boolean;
  private readonly isInOwnDomain: (host: Host) => boolean;

  /** `shareIn` is its booked node, if siblings come too: under a hard spread, they may use up its share of every other domain. */
  constructor(
    snapshot: FitSnapshot,
    readonly pod: Pod,
    shareIn?: Host,
  ) {
    const spreads = shareIn ? hardSpreadConstraints(pod.spec) : [];
    // A domain that the spread forbids it now may be the only one once they are placed.
    const spec = spreads.length > 0 ? { ...pod.spec, topologySpreadConstraints: [] } : pod.spec;
    this.check = new FitCheck(snapshot, { ...pod, spec });
    this.isInOwnDomain = (host) =>
      spreads.every(({ topologyKey }) => domainOf(host, topologyKey) === domainOf(shareIn, topologyKey));
    this.isFoe = foeTestOf(pod, snapshot.index.namespaceLabels);
  }

  /** The nodes that it can count on, but for the others. */
  *hosts(): Generator<Host> {
    for (const host of this.check.candidates())
      if (this.check.admits(host) && this.isInOwnDomain(host)) yield host;
  }

  mayComeTo(host: Host): boolean {
    if (!this.admitted.has(host)) this.admitted.set(host, this.check.admits(host));
    return this.admitted.get(host) === true;
  }

  ruleOut(hosts: readonly Host[]): void {
    for (const host of hosts) this.admitted.set(host, false);
  }

  /** Those that can take one of its nodes from it, if they are enough to take them all. */
  oustersAmong(all: readonly Contestant[]): Set<Contestant> {
    const ousters = new Set<Contestant>();
    const foes = all.filter((each) => each !== this && this.isFoe(each.pod));
    let needed = 0;
    for (const host of this.hosts()) {
      const rivals = all.filter((each) => each !== this && each.mayComeTo(host));
      const blockers = foes.filter((each) => each.mayComeTo(host));
      const byRoom = this.fewestToFill(host, rivals);
      needed += blockers.length > 0 ? 1 : byRoom;
      if (needed >= all.length) return new Set();
      for (const rival of byRoom === Infinity ? blockers : rivals) ousters.add(rival);
    }
    return needed <= ousters.size ? ousters : new Set();
  }

  /** How many of the rivals it takes until this one no longer fits. Infinity if it fits beside them all. */
  private fewestToFill({ allocatable, load }: Host, rivals: readonly Contestant[]): number {
    const freeSlots = (allocatable['pods'] ?? 0) - load.tenants.size;
    let fewest = freeSlots <= rivals.length ? freeSlots : Infinity;
    for (const [resource, wanted] of Object.entries(this.check.requests)) {
      if (wanted === 0) continue;
      const spare = (allocatable[resource] ?? 0) - (load.requested[resource] ?? 0) - wanted;
      const amounts = rivals.map(({ check }) => check.requests[resource] ?? 0);
      fewest = Math.min(fewest, fewestAbove(spare, amounts));
    }
    return fewest;
  }
}

export function areSiblings(one: Pod, other: Pod): boolean {
  return one !== other && controllerOf(one)?.uid === controllerOf(other)?.uid;
}

function fewestAbove(spare: number, amounts: number[]): number {
  if (amounts.reduce((sum, amount) => sum + amount, 0) <= spare) return Infinity;
  let taken = 0;
  return amounts.sort((a, b) => b - a).findIndex((amount) => (taken += amount) > spare) + 1;
}
