import { isTerminating, type Pod, type TopologySpreadConstraint } from '../api/index.ts';
import type { Domains } from './domains.ts';
import { domainOf, type Host, type Tenant } from './host.ts';
import { termOf, termSelects, type PodTerm } from './pod-terms.ts';
import type { Refusal } from './refusal.ts';
import type { FitSnapshot } from './snapshot.ts';

/** One `DoNotSchedule` topology spread constraint of one pod. */
export class SpreadFilter {
  private readonly term: PodTerm;
  private readonly domains: Domains;
  private readonly self: number;
  private readonly tooSkewed: Refusal;
  private readonly countsNothing: boolean;
  /** Only the domains that hold a matching pod. */
  private readonly podsByDomain = new Map<string, number>();
  private fewestWhereAny: number | undefined;

  constructor(
    private readonly snapshot: FitSnapshot,
    pod: Pod,
    private readonly constraint: TopologySpreadConstraint,
  ) {
    const { topologyKey, maxSkew } = constraint;
    this.term = termOf(pod, constraint);
    this.domains = snapshot.domains.domainsFor(pod.spec, constraint);
    this.self = this.selects(pod) ? 1 : 0;
    this.tooSkewed = { filter: 'TopologySpread', detail: `skew above ${maxSkew} over ${topologyKey}` };
    // Unlike affinity, the scheduler counts no pod for an empty selector here.
    const { matchLabels = {}, matchExpressions = [] } = this.term.selector ?? {};
    this.countsNothing = Object.keys(matchLabels).length + matchExpressions.length === 0;
    if (!this.countsNothing) for (const tenant of snapshot.index.selectedBy(this.term)) this.count(tenant);
  }

  count({ pod, nodeName, isNominated }: Tenant): void {
    if (isNominated || !this.counts(pod)) return;
    const domain = this.domains.of(this.snapshot.hosts.get(nodeName));
    if (domain === undefined) return;
    this.podsByDomain.set(domain, (this.podsByDomain.get(domain) ?? 0) + 1);
    this.fewestWhereAny = undefined;
  }

  refusal(host: Host): Refusal | undefined {
    const { topologyKey, maxSkew } = this.constraint;
    const domain = domainOf(host, topologyKey);
    if (domain === undefined) return { filter: 'TopologySpread', detail: `no label ${topologyKey}` };
    let pods = (this.podsByDomain.get(domain) ?? 0) + this.self;
    for (const { pod } of host.load.nominees) if (this.counts(pod)) pods++;
    return pods - this.fewest() > maxSkew ? this.tooSkewed : undefined;
  }

  private fewest(): number {
    const { size } = this.domains;
    if (size < (this.constraint.minDomains ?? 1) || size > this.podsByDomain.size) return 0;
    return (this.fewestWhereAny ??= Math.min(...this.podsByDomain.values()));
  }

  private counts(pod: Pod): boolean {
    return !this.countsNothing && !isTerminating(pod) && this.selects(pod);
  }

  private selects(pod: Pod): boolean {
    return termSelects(this.term, pod, this.snapshot.index.namespaceLabels);
  }
}
