import { isDeepStrictEqual } from 'node:util';
import {
  compareClaims,
  controllerOf,
  keyOf,
  namespaceOf,
  type KubeObject,
  type Pod,
  type Vpa,
  type Workload,
} from '@snug/core/api';
import { within } from '@snug/runtime';
import { Cache } from '../cache/cache.ts';
import type { WatchContext } from '../cache/scope.ts';
import type { Index } from '../cache/store.ts';
import { slimVpa } from '../slim/vpa.ts';
import { API } from '../transport/resources.ts';
import type { OwnerProblem } from './custom-owners.ts';
import { builtInController, targetKey, workloadKey } from './owner-key.ts';
import { Owners, type OwnerLink } from './owners.ts';

export type TouchCause = 'vpa' | 'owner' | 'pod';
export type TouchListener = (vpaKey: string, cause: TouchCause) => void;

/** The VPAs and the controllers that they aim at. All three processes pick a pod's VPA here. */
export class Targets {
  readonly vpas: Cache<Vpa>;
  readonly owners: Owners;
  readonly vpasIn: Index<Vpa>;
  private readonly vpasAimedAt: Index<Vpa>;
  private readonly listeners: TouchListener[] = [];

  constructor(context: WatchContext) {
    this.vpas = new Cache(context, { resource: API.vpas, slim: slimVpa });
    this.vpasIn = this.vpas.index(namespaceOf);
    this.vpasAimedAt = this.vpas.index(targetKey);
    const customVpasIn = this.vpas.index((vpa) => (hasCustomTarget(vpa) ? namespaceOf(vpa) : undefined));
    this.owners = new Owners(context, {
      matterIn: (namespace) => customVpasIn(namespace).length > 0,
      isTargeted: (key) => this.vpasOver(key).length > 0,
      onProblemChange: (key) => this.touch(this.vpasAimedAt(key), 'owner'),
    });

    this.vpas.onChange((after, before) => {
      const changed = [after ?? before].filter((vpa) => vpa !== undefined);
      const isStatusOnly = after?.metadata.generation === before?.metadata.generation;
      const rivals = isStatusOnly ? [] : [after, before].flatMap((vpa) => (vpa ? this.rivalsOf(vpa) : []));
      this.touch([...changed, ...rivals], 'vpa');
    });
    this.owners.workloads.onChange((after, before) => {
      const workload = after ?? before;
      if (!workload || this.listeners.length === 0 || isSameWorkload(after, before)) return;
      this.touch(this.vpasOver(workloadKey(workload), workload), 'owner');
    });
  }

  /** Why the view may be stale, or undefined while every watch is live. */
  get problem(): string | undefined {
    return this.vpas.problem ?? this.owners.problem;
  }

  async synced(): Promise<void> {
    await Promise.all([this.vpas.synced(), this.owners.synced()]);
    for (const vpa of this.vpas.values()) if (hasCustomTarget(vpa)) this.targetOf(vpa);
    await this.owners.settled();
  }

  /** Hears of each VPA that a later change concerns, a removed VPA included. */
  onTouched(listener: TouchListener): void {
    this.listeners.push(listener);
  }

  /** A workload (`'metadata' in result`), or why there is none. Pods may match even so, by their owner references. */
  targetOf(vpa: Vpa): Workload | OwnerProblem {
    const ref = vpa.spec.targetRef;
    if (!ref?.kind || !ref.name)
      return { kind: 'missing', message: 'spec.targetRef needs a kind and a name' };
    return this.owners.resolve(namespaceOf(vpa), ref);
  }

  /** Every VPA that targets one of the object's controllers, the winner first. */
  vpasOf(object: KubeObject): Vpa[] {
    return this.vpasAlong(this.owners.chainOf(object));
  }

  /** `changed` stands in for the stored VPA of its name. */
  winnerFor(pod: Pod, changed?: Vpa): Vpa | undefined {
    const claimants = this.vpasOf(pod);
    if (!changed || claimants.length < 2) return claimants[0];
    return claimants.map((vpa) => (keyOf(vpa) === keyOf(changed) ? changed : vpa)).sort(compareClaims)[0];
  }

  /** For a pod being created, whose owners may be newer than the caches. The pod must carry its namespace. */
  async findWinner(pod: Pod, timeoutMs: number): Promise<{ vpa: Vpa; chain: OwnerLink[] } | undefined> {
    let chain = this.owners.chainOf(pod);
    const last = chain.at(-1);
    const isWhole = last ? last.workload && !controllerOf(last.workload) : !controllerOf(pod);
    if (!isWhole && this.vpasIn(namespaceOf(pod)).length > 0) {
      await within(timeoutMs, this.owners.completeChain(pod, chain));
      // The watch may have been quicker than a slow look-up.
      const watched = this.owners.chainOf(pod);
      if (watched.length > chain.length) chain = watched;
    }
    const [vpa] = this.vpasAlong(chain);
    return vpa && { vpa, chain };
  }

  /** The other VPAs on the same target, on its owners or on what it owns, the strongest first. */
  rivalsOf(vpa: Vpa): Vpa[] {
    const key = targetKey(vpa);
    if (!key) return [];
    const target = this.owners.workloads.get(key);
    const rivals = [...this.keysFrom(key).flatMap(this.vpasAimedAt), ...(target ? this.vpasOf(target) : [])];
    return rivals.filter((rival) => keyOf(rival) !== keyOf(vpa)).sort(compareClaims);
  }

  /** The owner and every controller below it. */
  protected keysFrom(ownerKey: string): string[] {
    const keys = new Set([ownerKey]);
    for (const key of keys) for (const child of this.owners.childrenOf(key)) keys.add(workloadKey(child));
    return [...keys];
  }

  protected touch(vpas: Vpa[], cause: TouchCause): void {
    for (const key of new Set(vpas.map(keyOf))) for (const listener of this.listeners) listener(key, cause);
  }

  /** Those on the owner itself, and on its controllers. */
  private vpasOver(key: string, workload = this.owners.workloads.get(key)): Vpa[] {
    return [...this.vpasAimedAt(key), ...(workload ? this.vpasOf(workload) : [])];
  }

  protected vpasAlong(chain: OwnerLink[]): Vpa[] {
    return chain.flatMap(({ key }) => this.vpasAimedAt(key)).sort(compareClaims);
  }
}

export function hasCustomTarget({ spec: { targetRef } }: Vpa): boolean {
  return Boolean(targetRef?.kind && targetRef.name && !builtInController(targetRef));
}

/** A controller rewrites its counts of pods several times for each replacement, and none of them is kept. */
function isSameWorkload(after: Workload | undefined, before: Workload | undefined): boolean {
  if (!after || !before) return false;
  const metadata = { ...before.metadata, resourceVersion: after.metadata.resourceVersion };
  return isDeepStrictEqual(after, { ...before, metadata });
}
