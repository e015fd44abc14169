import type { PodSpec, TopologySpreadConstraint } from '../api/index.ts';
import { domainOf, type Host } from './host.ts';
import { labelRefusal, taintRefusal } from './node-rules.ts';

const MOST_KEPT = 64;

export function hardSpreadConstraints({
  topologySpreadConstraints = [],
}: PodSpec): TopologySpreadConstraint[] {
  return topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule');
}

/** The domains that one spread constraint spreads over: those of the nodes that count for it. */
export class Domains {
  private readonly nodesByDomain = new Map<string, number>();

  constructor(
    private readonly topologyKey: string,
    private readonly allKeys: string[],
    private readonly byLabels: PodSpec | undefined,
    private readonly byTaints: PodSpec | undefined,
  ) {}

  get size(): number {
    return this.nodesByDomain.size;
  }

  /** Undefined for a node that does not count. */
  of(host: Host | undefined): string | undefined {
    if (!host || this.allKeys.some((key) => domainOf(host, key) === undefined)) return undefined;
    if (this.byLabels && labelRefusal(this.byLabels, host.node)) return undefined;
    if (this.byTaints && taintRefusal(this.byTaints, host.node)) return undefined;
    return domainOf(host, this.topologyKey);
  }

  count(host: Host | undefined, change: 1 | -1): void {
    const domain = this.of(host);
    if (domain === undefined) return;
    const nodes = (this.nodesByDomain.get(domain) ?? 0) + change;
    if (nodes > 0) this.nodesByDomain.set(domain, nodes);
    else this.nodesByDomain.delete(domain);
  }
}

/** Keeps the lately used sets of domains up to date, so that a check need not walk the nodes. */
export class DomainIndex {
  private readonly kept = new Map<string, Domains>();

  constructor(private readonly hosts: ReadonlyMap<string, Host>) {}

  domainsFor(spec: PodSpec, constraint: TopologySpreadConstraint): Domains {
    const { nodeSelector, affinity, tolerations } = spec;
    const parts = [
      constraint.topologyKey,
      hardSpreadConstraints(spec).map(({ topologyKey }) => topologyKey),
      constraint.nodeAffinityPolicy === 'Ignore'
        ? undefined
        : { containers: [], nodeSelector, affinity: { nodeAffinity: affinity?.nodeAffinity } },
      constraint.nodeTaintsPolicy === 'Honor' ? { containers: [], tolerations } : undefined,
    ] satisfies ConstructorParameters<typeof Domains>;
    const key = JSON.stringify(parts);
    let domains = this.kept.get(key);
    if (!domains) {
      domains = new Domains(...parts);
      for (const host of this.hosts.values()) domains.count(host, 1);
    }
    // A Map keeps its order of insertion, so the first key is the one unused the longest.
    this.kept.delete(key);
    const [oldest] = this.kept.set(key, domains).keys();
    if (this.kept.size > MOST_KEPT && oldest !== undefined) this.kept.delete(oldest);
    return domains;
  }

  replace(before: Host | undefined, after: Host | undefined): void {
    for (const domains of this.kept.values()) {
      domains.count(before, -1);
      domains.count(after, 1);
    }
  }
}
