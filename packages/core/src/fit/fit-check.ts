import type { Pod } from '../api/index.ts';
import { hardSpreadConstraints } from './domains.ts';
import { hostPortsOf, portsClash, type HostPort } from './host-ports.ts';
import { totalRequests, type Host, type Tenant } from './host.ts';
import { InterPodFilter } from './inter-pod.ts';
import { nodeRefusal, pinnedNodeName } from './node-rules.ts';
import type { Refusal } from './refusal.ts';
import { effectiveRequests, type Requests } from './requests.ts';
import type { FitSnapshot } from './snapshot.ts';
import { SpreadFilter } from './spread.ts';
import { VolumeFilter } from './volumes.ts';

/**
 * The scheduler's filters, prepared for one pod and then asked about many nodes.
 * It is good until the snapshot changes, but for new nodes and for new pods reported through `count`.
 */
export class FitCheck {
  private readonly ports: HostPort[];
  private readonly volumes: VolumeFilter;
  private readonly interPod: InterPodFilter | undefined;
  private readonly spreads: SpreadFilter[] = [];

  constructor(
    private readonly snapshot: FitSnapshot,
    readonly pod: Pod,
    readonly requests: Requests = effectiveRequests(pod),
  ) {
    this.ports = hostPortsOf(pod.spec);
    this.volumes = new VolumeFilter(snapshot, pod);
    // A pod that names its node meets only the kubelet, which knows no rules between pods.
    if (pod.spec.nodeName) return;
    this.interPod = new InterPodFilter(snapshot, pod);
    this.spreads = hardSpreadConstraints(pod.spec).map((each) => new SpreadFilter(snapshot, pod, each));
  }

  /** What takes part in placing this pod that the model cannot see. */
  get doubt(): string | undefined {
    const { schedulerName, schedulingGates, resourceClaims } = this.pod.spec;
    if (schedulerName && schedulerName !== 'default-scheduler') return `scheduler ${schedulerName} places it`;
    if (schedulingGates?.length) return 'it has scheduling gates';
    if (resourceClaims?.length) return 'it has resource claims';
    return this.volumes.doubt;
  }

  /** Whether more pods like this one can turn a node's refusal into a pass. */
  get mayRelent(): boolean {
    return this.spreads.length > 0 || this.pod.spec.affinity?.podAffinity !== undefined;
  }

  /** The nodes worth asking about. */
  candidates(): Iterable<Host> {
    const pinned = pinnedNodeName(this.pod.spec);
    if (pinned === undefined) return this.snapshot.hosts.values();
    const host = this.snapshot.hosts.get(pinned);
    return host ? [host] : [];
  }

  /** The same answer as `refusal`, but quick to pass over full nodes. */
  admits(host: Host): boolean {
    const { cpu, memory } = this.requests;
    if (cpu > 0 && cpu > host.allocatable.cpu - host.load.requested.cpu) return false;
    if (memory > 0 && memory > host.allocatable.memory - host.load.requested.memory) return false;
    return this.refusal(host) === undefined;
  }

  refusal(host: Host): Refusal | undefined {
    let refusal =
      nodeRefusal(this.pod.spec, host.node) ??
      this.portRefusal(host) ??
      this.roomRefusal(host) ??
      this.volumes.refusal(host);
    for (const spread of this.spreads) refusal ??= spread.refusal(host);
    return refusal ?? this.interPod?.refusal(host);
  }

  /** Takes note of a pod that joined the snapshot. */
  count(tenant: Tenant): void {
    this.interPod?.count(tenant);
    for (const spread of this.spreads) spread.count(tenant);
  }

  private goesFirst(tenant: Tenant): boolean {
    return !tenant.isNominated || (tenant.pod.spec.priority ?? 0) >= (this.pod.spec.priority ?? 0);
  }

  private portRefusal({ load }: Host): Refusal | undefined {
    const taken = this.ports.find((port) =>
      load.ports.some((held) => portsClash(port, held) && this.goesFirst(held.tenant)),
    );
    return taken && { filter: 'HostPorts', detail: `host port ${taken.port}/${taken.protocol} is taken` };
  }

  private roomRefusal(host: Host): Refusal | undefined {
    const { allocatable, load } = host;
    let unlisted = this.snapshot.lateMirrors(host);
    if (load.nominees.length > 0) {
      unlisted = [...unlisted, ...load.nominees.filter((nominee) => this.goesFirst(nominee))];
    }
    if (load.tenants.size + unlisted.length >= (allocatable['pods'] ?? 0)) {
      return { filter: 'PodSlots', detail: 'no free pod slot' };
    }
    const reserved = unlisted.length > 0 ? totalRequests(unlisted) : undefined;
    for (const resource in this.requests) {
      const wanted = this.requests[resource] ?? 0;
      const free =
        (allocatable[resource] ?? 0) - (load.requested[resource] ?? 0) - (reserved?.[resource] ?? 0);
      if (wanted > 0 && wanted > free) return { filter: 'Resources', detail: `too little free ${resource}` };
    }
    return undefined;
  }
}
