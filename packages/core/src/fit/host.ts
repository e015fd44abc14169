import { parseTime, type Node, type Pod } from '../api/index.ts';
import { hostPortsOf, type HostPort } from './host-ports.ts';
import { belongsToNode, isMirrorPod } from './pod-kinds.ts';
import { addRequests, noRequests, requestsOf, type Requests } from './requests.ts';

/** A pod that holds room on a node: it is bound there, nominated to it, or booked. */
export interface Tenant {
  pod: Pod;
  nodeName: string;
  requests: Requests;
  isNominated: boolean;
  /** A daemon or mirror pod. */
  isDaemon: boolean;
}

export function tenantOf(pod: Pod, nodeName: string, requests: Requests, isNominated: boolean): Tenant {
  return { pod, nodeName, requests, isNominated, isDaemon: belongsToNode(pod) };
}

/** The running totals of one node's pods. It can outlive the node, as its pods do. */
export class Load {
  readonly tenants = new Set<Tenant>();
  readonly requested = noRequests();
  /** Pods waiting for a preemption here. They are not in the totals, since priority decides if they count. */
  nominees: Tenant[] = [];
  /** Daemon and mirror pods. Each change makes a new list. */
  daemons: readonly Tenant[] = [];
  mirrors: Tenant[] = [];
  ports: (HostPort & { tenant: Tenant })[] = [];

  add(tenant: Tenant): void {
    for (const port of hostPortsOf(tenant.pod.spec)) this.ports.push({ ...port, tenant });
    if (tenant.isNominated) {
      this.nominees.push(tenant);
      return;
    }
    this.tenants.add(tenant);
    addRequests(this.requested, tenant.requests);
    if (tenant.isDaemon) this.daemons = [...this.daemons, tenant];
    if (isMirrorPod(tenant.pod)) this.mirrors.push(tenant);
  }

  remove(tenant: Tenant): void {
    const isOther = (other: Tenant): boolean => other !== tenant;
    if (this.tenants.delete(tenant)) addRequests(this.requested, tenant.requests, -1);
    else this.nominees = this.nominees.filter(isOther);
    if (tenant.isDaemon) {
      this.daemons = this.daemons.filter(isOther);
      this.mirrors = this.mirrors.filter(isOther);
    }
    if (this.ports.length > 0) this.ports = this.ports.filter((port) => isOther(port.tenant));
  }

  get isEmpty(): boolean {
    return this.tenants.size + this.nominees.length === 0;
  }
}

/** A node, with its figures read once. */
export interface Host {
  name: string;
  node: Node;
  allocatable: Requests;
  createdMs: number;
  /** Equal for nodes of one make and role, which run the same static pods. */
  make: string;
  load: Load;
  /** A copy of a template, in a simulation. */
  isImagined: boolean;
}

export function hostOf(node: Node, load: Load): Host {
  const { name, labels = {}, creationTimestamp } = node.metadata;
  const allocatable = requestsOf(node.status?.allocatable);
  const roles = Object.keys(labels).filter((key) => key.startsWith('node-role.kubernetes.io/'));
  const make = [labels['node.kubernetes.io/instance-type'], allocatable.cpu, ...roles.sort()].join();
  return {
    name,
    node,
    allocatable,
    createdMs: parseTime(creationTimestamp) ?? 0,
    make,
    load,
    isImagined: false,
  };
}

export function domainOf(host: Host | undefined, topologyKey: string): string | undefined {
  return host?.node.metadata.labels?.[topologyKey];
}

export function totalRequests(tenants: readonly Pick<Tenant, 'requests'>[]): Requests {
  return tenants.reduce((total, tenant) => addRequests(total, tenant.requests), noRequests());
}
