import { isFinished, isUnschedulable, keyOf, type Node, type Pod } from '../api/index.ts';
import { MINUTE_MS } from '../units/index.ts';
import { DomainIndex } from './domains.ts';
import { hostOf, Load, tenantOf, type Host, type Tenant } from './host.ts';
import { instantiate, type NodeTemplate } from './node-template.ts';
import { isMirrorPod } from './pod-kinds.ts';
import { effectiveRequests } from './requests.ts';
import { SetMap } from './set-map.ts';
import type { Storage } from './storage.ts';
import { TenantIndex } from './tenant-index.ts';

/** How long after a node's creation its mirror pods may still be on their way. */
const MIRROR_LAG_MS = 5 * MINUTE_MS;
const NO_TENANTS: readonly Tenant[] = [];

/** Nodes and what they hold, kept up to date one change at a time. Pods are known by `namespace/name`. */
export class FitSnapshot {
  readonly index = new TenantIndex();
  /** While it is absent, the fit of a pod with claims is unknown. */
  storage: Storage | undefined;
  /** Moves whenever a node, or what its daemons take, may have changed. */
  shapeVersion = 0;
  private readonly hostsByName = new Map<string, Host>();
  readonly domains = new DomainIndex(this.hostsByName);
  private readonly loads = new Map<string, Load>();
  private readonly tenants = new Map<string, Tenant>();
  private readonly waiting = new Map<string, Pod>();
  private readonly mirrorHostsByMake = new SetMap<Host>();
  private shapeChanges = 0;
  private offered: readonly NodeTemplate[] = [];
  private undoLog: (() => void)[] | undefined;

  constructor(readonly nowMs: () => number) {}

  get hosts(): ReadonlyMap<string, Host> {
    return this.hostsByName;
  }

  /** Pods for which the scheduler has found no node, and that hold no room. */
  get unschedulable(): ReadonlyMap<string, Pod> {
    return this.waiting;
  }

  /** The nodes that `snug nodes` could add now. */
  get offers(): readonly NodeTemplate[] {
    return this.offered;
  }

  set offers(offers: readonly NodeTemplate[]) {
    this.offered = offers;
    this.shapeVersion = ++this.shapeChanges;
  }

  setNode(node: Node): Host {
    const host = hostOf(node, this.loadOf(node.metadata.name));
    this.putHost(host.name, host);
    return host;
  }

  /** For trials: a node that does not exist yet. */
  imagineNode(template: NodeTemplate, name: string): Host {
    const { node, pods } = instantiate(template, name);
    for (const pod of pods) this.setPod(pod);
    return Object.assign(this.setNode(node), { isImagined: true });
  }

  removeNode(name: string): void {
    this.putHost(name, undefined);
  }

  setPod(pod: Pod): void {
    const key = keyOf(pod);
    const nodeName = pod.spec.nodeName || pod.status?.nominatedNodeName;
    this.noteWaiting(key, !nodeName && isUnschedulable(pod) ? pod : undefined);
    if (!nodeName || isFinished(pod)) return this.putTenant(key, undefined);
    this.putTenant(key, tenantOf(pod, nodeName, effectiveRequests(pod), !pod.spec.nodeName));
  }

  removePod(key: string): void {
    this.noteWaiting(key, undefined);
    this.putTenant(key, undefined);
  }

  nodeNameOf(key: string): string | undefined {
    return this.tenants.get(key)?.nodeName;
  }

  podAt(key: string): Pod | undefined {
    return this.tenants.get(key)?.pod;
  }

  /** Those on which `without` frees room. */
  hostsHeldBy(key: string): Host[] {
    return [key, bookingKey(key)].flatMap((each) => this.hostsByName.get(this.nodeNameOf(each) ?? '') ?? []);
  }

  /** Holds room for a pod's replacement until `release`. The pod itself keeps counting until it is gone. */
  book(replacement: Pod, nodeName: string, requests = effectiveRequests(replacement)): Tenant {
    const tenant = tenantOf(replacement, nodeName, requests, false);
    this.putTenant(bookingKey(keyOf(replacement)), tenant);
    return tenant;
  }

  /** Drops the booking made for the replacement of the pod with this key. */
  release(key: string): void {
    this.putTenant(bookingKey(key), undefined);
  }

  /** Answers a question as if a pod, and any room booked for its replacement, were gone. */
  without<T>(key: string, ask: () => T): T {
    return this.trial(() => {
      this.removePod(key);
      this.removePod(bookingKey(key));
      return ask();
    });
  }

  /** Runs a simulation and takes back its changes to nodes, pods and replacements, unless `keep` agrees. */
  trial<T>(simulate: () => T, keep?: (result: T) => boolean): T {
    const outerLog = this.undoLog;
    const log = (this.undoLog = outerLog ?? []);
    const { shapeVersion } = this;
    const startLength = log.length;
    let isKept = false;
    try {
      const result = simulate();
      isKept = keep?.(result) ?? false;
      return result;
    } finally {
      this.undoLog = undefined;
      if (!isKept) {
        while (log.length > startLength) log.pop()?.();
        this.shapeVersion = shapeVersion;
      }
      this.undoLog = outerLog;
    }
  }

  /** Static pods that a young node already runs, judging by its siblings, though the API does not show them. */
  lateMirrors(host: Host): readonly Tenant[] {
    if (host.load.mirrors.length > 0) return NO_TENANTS;
    const siblings = this.mirrorHostsByMake.get(host.make);
    if (siblings.size === 0 || this.nowMs() - host.createdMs > MIRROR_LAG_MS) return NO_TENANTS;
    const [sibling] = siblings;
    return sibling?.load.mirrors ?? NO_TENANTS;
  }

  private putHost(name: string, host: Host | undefined): void {
    const before = this.hostsByName.get(name);
    this.undoLog?.push(() => this.putHost(name, before));
    if (before) this.mirrorHostsByMake.toggle(before.make, before, false);
    if (host) this.hostsByName.set(name, Object.assign(host, { load: this.loadOf(name) }));
    else this.hostsByName.delete(name);
    this.domains.replace(before, host);
    this.noteMirrors(name);
    this.dropUnusedLoad(name);
    this.shapeVersion = ++this.shapeChanges;
  }

  private putTenant(key: string, tenant: Tenant | undefined): void {
    const before = this.tenants.get(key);
    if (!before && !tenant) return;
    this.undoLog?.push(() => this.putTenant(key, before));
    if (changesDaemonRoom(before, tenant)) this.shapeVersion = ++this.shapeChanges;
    if (before) this.count(before, false);
    if (tenant) this.count(tenant, true);
    if (tenant) this.tenants.set(key, tenant);
    else this.tenants.delete(key);
  }

  private noteWaiting(key: string, pod: Pod | undefined): void {
    const before = this.waiting.get(key);
    if (before === pod) return;
    this.undoLog?.push(() => this.noteWaiting(key, before));
    if (pod) this.waiting.set(key, pod);
    else this.waiting.delete(key);
  }

  private count(tenant: Tenant, isPresent: boolean): void {
    const load = this.loadOf(tenant.nodeName);
    if (isPresent) load.add(tenant);
    else load.remove(tenant);
    this.index.toggle(tenant, isPresent);
    if (tenant.isDaemon && isMirrorPod(tenant.pod)) this.noteMirrors(tenant.nodeName);
    this.dropUnusedLoad(tenant.nodeName);
  }

  private noteMirrors(nodeName: string): void {
    const host = this.hostsByName.get(nodeName);
    if (host) this.mirrorHostsByMake.toggle(host.make, host, host.load.mirrors.length > 0);
  }

  private loadOf(nodeName: string): Load {
    let load = this.loads.get(nodeName);
    if (!load) this.loads.set(nodeName, (load = new Load()));
    return load;
  }

  private dropUnusedLoad(nodeName: string): void {
    if (!this.hostsByName.has(nodeName) && this.loads.get(nodeName)?.isEmpty) this.loads.delete(nodeName);
  }
}

function bookingKey(podKey: string): string {
  return `booked:${podKey}`;
}

function changesDaemonRoom(before: Tenant | undefined, after: Tenant | undefined): boolean {
  if (!before?.isDaemon && !after?.isDaemon) return false;
  const footprint = ({ nodeName, isNominated, isDaemon, requests }: Tenant): string =>
    JSON.stringify([nodeName, isNominated, isDaemon, requests]);
  return !before || !after || footprint(before) !== footprint(after);
}
