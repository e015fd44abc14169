import { isTerminating, type Pod, type TopologySpreadConstraint } from '../api/index.ts';
import { domainOf, type Host, type Tenant } from './host.ts';
import { labelRefusal, taintRefusal } from './node-rules.ts';
import { termOf, termSelects, type PodTerm } from './pod-terms.ts';
import type { Refusal } from './refusal.ts';
import type { FitSnapshot } from './snapshot.ts';

export function hardSpreadConstraints(pod: Pod): TopologySpreadConstraint[] {
  const constraints = pod.spec.topologySpreadConstraints ?? [];
  return constraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule');
}

/** One `DoNotSchedule` topology spread constraint of one pod. */
export class SpreadFilter {
  readonly #term: PodTerm;
  readonly #allKeys: string[];
  readonly #self: number;
  readonly #tooSkewed: Refusal;
  readonly #countsNothing: boolean;
  readonly #domainByNode = new Map<string, string>();
  readonly #podsByDomain = new Map<string, number>();
  #fewest: number | undefined;

  constructor(
    private readonly snapshot: FitSnapshot,
    private readonly pod: Pod,
    private readonly constraint: TopologySpreadConstraint,
  ) {
    const { topologyKey, maxSkew } = constraint;
    this.#term = termOf(pod, constraint);
    this.#allKeys = hardSpreadConstraints(pod).map((each) => each.topologyKey);
    this.#self = this.#selects(pod) ? 1 : 0;
    this.#tooSkewed = { filter: 'TopologySpread', detail: `skew above ${maxSkew} over ${topologyKey}` };
    // Unlike affinity, the scheduler counts no pod for an empty selector here.
    const { matchLabels = {}, matchExpressions = [] } = this.#term.selector ?? {};
    this.#countsNothing = Object.keys(matchLabels).length + matchExpressions.length === 0;
    for (const host of snapshot.hosts.values()) this.countHost(host);
    if (!this.#countsNothing) for (const tenant of snapshot.index.selectedBy(this.#term)) this.count(tenant);
  }

  countHost(host: Host): void {
    const { topologyKey, nodeAffinityPolicy, nodeTaintsPolicy } = this.constraint;
    const domain = domainOf(host, topologyKey);
    if (domain === undefined || this.#allKeys.some((key) => domainOf(host, key) === undefined)) return;
    if (nodeAffinityPolicy !== 'Ignore' && labelRefusal(this.pod.spec, host.node)) return;
    if (nodeTaintsPolicy === 'Honor' && taintRefusal(this.pod.spec, host.node)) return;
    this.#domainByNode.set(host.name, domain);
    this.#add(domain, 0);
  }

  count({ pod, nodeName, isNominated }: Tenant): void {
    const domain = this.#domainByNode.get(nodeName);
    if (domain !== undefined && !isNominated && this.#counts(pod)) this.#add(domain, 1);
  }

  refusal(host: Host): Refusal | undefined {
    const { topologyKey, maxSkew, minDomains = 1 } = this.constraint;
    const domain = domainOf(host, topologyKey);
    if (domain === undefined) return { filter: 'TopologySpread', detail: `no label ${topologyKey}` };
    this.#fewest ??= this.#podsByDomain.size < minDomains ? 0 : Math.min(...this.#podsByDomain.values());
    let pods = (this.#podsByDomain.get(domain) ?? 0) + this.#self;
    for (const { pod } of host.load.nominees) if (this.#counts(pod)) pods++;
    return pods - this.#fewest > maxSkew ? this.#tooSkewed : undefined;
  }

  #add(domain: string, pods: number): void {
    this.#podsByDomain.set(domain, (this.#podsByDomain.get(domain) ?? 0) + pods);
    this.#fewest = undefined;
  }

  #counts(pod: Pod): boolean {
    return !this.#countsNothing && !isTerminating(pod) && this.#selects(pod);
  }

  #selects(pod: Pod): boolean {
    return termSelects(this.#term, pod, this.snapshot.index.namespaceLabels);
  }
}
