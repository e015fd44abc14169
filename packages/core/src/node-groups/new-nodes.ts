import { requestsOf } from '../fit/index.ts';
import type { FitCheck, FitSnapshot, Host, NodeTemplate, Requests } from '../fit/index.ts';
import type { Batch } from './demand.ts';

/** The copies of one group's template that a plan has put into the snapshot. */
export class NewNodes {
  readonly hosts: Host[] = [];
  private readonly allocatable: Requests;

  constructor(
    private readonly snapshot: FitSnapshot,
    private readonly template: NodeTemplate,
  ) {
    this.allocatable = requestsOf(template.node.status?.allocatable);
  }

  /** The order in which first fit wastes least. */
  largestFirst(batches: readonly Batch[]): Batch[] {
    const { cpu, memory } = this.allocatable;
    const share = ({ requests }: Batch): number =>
      requests.cpu / (cpu || 1) + requests.memory / (memory || 1);
    return batches.toSorted((a, b) => share(b) - share(a));
  }

  /** One more node, if it takes the checked pod. */
  openFor(check: FitCheck): Host | undefined {
    const { cpu, memory } = check.requests;
    if (cpu > this.allocatable.cpu || memory > this.allocatable.memory) return undefined;
    const open = (): Host | undefined => {
      const host = this.snapshot.imagineNode(
        this.template,
        `new:${this.template.group}:${this.hosts.length}`,
      );
      // Only affinity can be helped by the daemons, so any other refusal is final before they are counted.
      const refusal = check.refusal(host);
      if (refusal && refusal.filter !== 'PodAffinity') return undefined;
      for (const tenant of host.load.tenants) check.count(tenant);
      return check.admits(host) ? host : undefined;
    };
    const host = this.snapshot.trial(open, (opened) => opened !== undefined);
    if (host) this.hosts.push(host);
    return host;
  }

  /** The idle fraction of their CPU plus that of their memory. */
  get waste(): number {
    const idle = (resource: 'cpu' | 'memory'): number => {
      const requested = this.hosts.reduce((sum, { load }) => sum + load.requested[resource], 0);
      return 1 - requested / (this.hosts.length * this.allocatable[resource] || 1);
    };
    return idle('cpu') + idle('memory');
  }
}
