import type { Pod } from '../api/index.ts';
import { domainOf, type Host, type Tenant } from './host.ts';
import { requiredTerms, termSelects, type PodTerm } from './pod-terms.ts';
import type { Refusal } from './refusal.ts';
import { SetMap } from './set-map.ts';
import type { FitSnapshot } from './snapshot.ts';

const NO_COMPANY: Refusal = { filter: 'PodAffinity', detail: 'none of the pods that it must run beside' };
const BAD_COMPANY: Refusal = { filter: 'PodAntiAffinity', detail: 'a pod that it must not run beside' };

/** Required pod affinity and anti-affinity, as the domains that one pod needs or must avoid. */
export class InterPodFilter {
  private readonly attractions: PodTerm[];
  private readonly aversions: PodTerm[];
  /** Both hold domains by topology key. */
  private readonly welcoming = new SetMap<string>();
  private readonly forbidden = new SetMap<string>();
  private mayBeFirst: boolean;

  constructor(
    private readonly snapshot: FitSnapshot,
    private readonly pod: Pod,
  ) {
    this.attractions = requiredTerms(pod, 'podAffinity');
    this.aversions = requiredTerms(pod, 'podAntiAffinity');
    this.mayBeFirst = this.attractions.every((term) => this.selects(term, pod));
    const concerned = snapshot.index.mayShun(pod);
    for (const term of [...this.attractions.slice(0, 1), ...this.aversions]) {
      for (const tenant of snapshot.index.selectedBy(term)) concerned.add(tenant);
    }
    for (const tenant of concerned) this.count(tenant);
  }

  count({ pod: other, nodeName, isNominated }: Tenant): void {
    const host = this.snapshot.hosts.get(nodeName);
    const mark = (domains: SetMap<string>, { topologyKey }: PodTerm): boolean => {
      const domain = domainOf(host, topologyKey);
      if (domain !== undefined) domains.toggle(topologyKey, domain, true);
      return domain !== undefined;
    };
    if (!isNominated && this.attractions.every((term) => this.selects(term, other))) {
      for (const term of this.attractions) if (mark(this.welcoming, term)) this.mayBeFirst = false;
    }
    for (const term of this.aversions) if (this.selects(term, other)) mark(this.forbidden, term);
    for (const term of requiredTerms(other, 'podAntiAffinity')) {
      if (this.selects(term, this.pod)) mark(this.forbidden, term);
    }
  }

  refusal(host: Host): Refusal | undefined {
    for (const { topologyKey } of this.attractions) {
      const domain = domainOf(host, topologyKey);
      if (domain === undefined) return { filter: 'PodAffinity', detail: `no label ${topologyKey}` };
      if (!this.mayBeFirst && !this.welcoming.get(topologyKey).has(domain)) return NO_COMPANY;
    }
    for (const topologyKey of this.forbidden.keys()) {
      const domain = domainOf(host, topologyKey);
      if (domain !== undefined && this.forbidden.get(topologyKey).has(domain)) return BAD_COMPANY;
    }
    return undefined;
  }

  private selects(term: PodTerm, pod: Pod): boolean {
    return termSelects(term, pod, this.snapshot.index.namespaceLabels);
  }
}
