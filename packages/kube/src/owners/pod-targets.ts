import { controllerOf, namespaceOf, type Pod, type Vpa } from '@snug/core/api';
import { Cache } from '../cache/cache.ts';
import type { Scope, WatchContext } from '../cache/scope.ts';
import type { Index } from '../cache/store.ts';
import { slimPod } from '../slim/pod.ts';
import { API } from '../transport/resources.ts';
import { onceForSiblings } from './once-for-siblings.ts';
import { controllerKey, targetKey } from './owner-key.ts';
import type { OwnerLink } from './owners.ts';
import { hasSucceeded } from './owners.ts';
import { hasCustomTarget, Targets } from './targets.ts';

export interface PodOptions {
  /** In place of `slimPod`, for a process that reads less. */
  slim?: (raw: Pod) => Pod | undefined;
  /** `{}` keeps the pods of every namespace, as judging a node's load needs. */
  scope?: Scope;
}

/** `Targets` with the pods. A pod belongs to a target by its owner references, never by its labels. */
export class PodTargets extends Targets {
  readonly pods: Cache<Pod>;
  /** By the `ownerKey` of the direct controller. */
  readonly podsControlledBy: Index<Pod>;
  /** Built for the first custom target, since most clusters have none. */
  private podsIn?: Index<Pod>;

  constructor(context: WatchContext, { slim = slimPod, scope }: PodOptions = {}) {
    super(context);
    this.pods = new Cache(context, { resource: API.pods, slim, scope });
    this.podsControlledBy = this.pods.index(controllerKey);

    this.pods.onChange((after, before) => {
      const pod = after ?? before;
      if (!pod) return;
      const hasMoved = after && before && controllerOf(after)?.uid !== controllerOf(before)?.uid;
      const chain = this.owners.chainOf(pod);
      this.touch([...this.vpasAlong(chain), ...(hasMoved ? this.vpasOf(before) : [])], 'pod');
      const hasComeOrGone = this.pods.isSynced && (!after || !before);
      if (hasComeOrGone && !hasSucceeded(pod)) this.rereadCustomController(pod, chain);
    });
    this.vpas.onChange((after, before) => {
      const isNewTarget = after && targetKey(after) !== (before && targetKey(before));
      if (isNewTarget && hasCustomTarget(after) && this.pods.isSynced)
        this.followOwnersIn(namespaceOf(after));
    });
  }

  override get problem(): string | undefined {
    return super.problem ?? this.pods.problem;
  }

  override async synced(): Promise<void> {
    await Promise.all([super.synced(), this.pods.synced()]);
    const namespaces = new Set([...this.vpas.values()].filter(hasCustomTarget).map(namespaceOf));
    // Each answer may name another owner further up.
    do for (const namespace of namespaces) this.followOwnersIn(namespace);
    while (await this.owners.settled());
  }

  /** The target's pods in every phase, whichever VPA wins them. */
  podsOf(vpa: Vpa): Pod[] {
    const target = targetKey(vpa);
    if (!target) return [];
    const isOwned = onceForSiblings((pod) => this.owners.chainOf(pod).some(({ key }) => key === target));
    return this.keysFrom(target).flatMap(this.podsControlledBy).filter(isOwned);
  }

  /** Custom owners are not watched, so the only way to one between a pod and a target is up from the pod. */
  private followOwnersIn(namespace: string): void {
    this.podsIn ??= this.pods.index(namespaceOf);
    for (const pod of this.podsIn(namespace)) this.owners.chainOf(pod);
  }

  /** A pod that comes or goes hints that the replicas of its controller, or of its ReplicaSet's, have changed. */
  private rereadCustomController(pod: Pod, chain: readonly OwnerLink[]): void {
    const controller = controllerOf(pod);
    const above = controller?.kind === 'ReplicaSet' ? chain[1]?.ref : undefined;
    if (controller) this.owners.expectChange(namespaceOf(pod), above ?? controller);
  }
}
