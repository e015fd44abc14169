import {
  availableAtMs,
  controllerOf,
  isFinished,
  isReady,
  isTerminating,
  isUnschedulable,
  keyOf,
} from '@snug/core/api';
import type { Node, OwnerReference, Pod, Workload } from '@snug/core/api';
import type { ControllerHealth } from '@snug/core/node-groups';
import { MINUTE_MS } from '@snug/core/units';
import { firstGap } from '@snug/core/updates';
import { workloadKey, type Cache, type Index, type Owners, type Store } from '@snug/kube';

const REPLICATING_KINDS = new Set(['ReplicaSet', 'ReplicationController', 'StatefulSet']);
const PLACEMENT_TIMEOUT_MS = 10 * MINUTE_MS;

/** How many of each workload's pods are up, counting this process's evictions before the cache shows them. */
export class ReplicaHealth {
  private readonly podsOf: Index<Pod>;
  private readonly workloadsByUid: Index<Workload>;
  private readonly evicted = new Set<string | undefined>();
  private moving: { pod: Pod; atMs: number; stuck: number }[] = [];
  /** By the controller's UID, until any pod or workload changes. A decision asks once for each pod. */
  private readonly known = new Map<string, ControllerHealth>();

  constructor(
    private readonly pods: Cache<Pod>,
    private readonly owners: Owners,
    private readonly nodes: Store<Node>,
  ) {
    nodes.onChange((after, before) => {
      if (!after || !before) this.known.clear();
    });
    this.podsOf = pods.index((pod) => controllerOf(pod)?.uid);
    this.workloadsByUid = owners.workloads.index(({ metadata }) => metadata.uid);
    owners.workloads.onChange(() => this.known.clear());
    pods.onChange((after, before) => {
      this.known.clear();
      if (!after) this.evicted.delete(before?.metadata.uid);
    });
  }

  /** Evicted pods whose successors have no node yet. */
  get unplaced(): Pod[] {
    this.moving = this.moving.filter(
      ({ pod, atMs, stuck }) => Date.now() - atMs < PLACEMENT_TIMEOUT_MS && !this.isReplaced(pod, stuck),
    );
    return this.moving.map(({ pod }) => pod);
  }

  /** Whether an evicted pod's successor is still to be made, so that no quota counts it yet. */
  awaitsSuccessor(pod: Pod): boolean {
    const [owner] = this.workloadsByUid(controllerOf(pod)?.uid ?? '');
    if (!owner || !REPLICATING_KINDS.has(owner.kind)) return this.isStillThere(pod);
    return this.livePodsOf(owner.metadata.uid).length < (owner.replicas ?? 0);
  }

  isSuccessorStranded(pod: Pod): boolean {
    const { stuck = 0 } = this.moving.find((each) => each.pod === pod) ?? {};
    const stranded = this.livePodsOf(controllerOf(pod)?.uid).filter(
      (each) => isUnschedulable(each) && !each.status?.nominatedNodeName,
    );
    return stranded.length > stuck;
  }

  /** A Deployment's ReplicaSets count as one, since in a rollout the old one may have all that still serves. */
  of({ uid }: OwnerReference): ControllerHealth | undefined {
    const [workload] = this.workloadsByUid(uid);
    if (!workload) return undefined;
    const known = this.known.get(uid);
    if (known) return known;
    const [parent] = this.workloadsByUid(controllerOf(workload)?.uid ?? '');
    const whole = parent?.kind === 'Deployment' ? parent : workload;
    const parts = whole === workload ? [workload] : this.owners.childrenOf(workloadKey(whole));
    const ready = parts
      .flatMap(({ metadata }) => this.livePodsOf(metadata.uid))
      .filter((pod) => this.serves(pod));
    const { minReadySeconds } = whole;
    const health = {
      replicas: REPLICATING_KINDS.has(workload.kind) ? whole.replicas : undefined,
      healthy: ready.length,
      availableAtMs: minReadySeconds ? ready.map((pod) => availableAtMs(pod, minReadySeconds)) : undefined,
      ordinalGap: workload.ordinals?.isOrdered ? firstGap(workload, ready) : undefined,
    };
    this.known.set(uid, health);
    return health;
  }

  noteEvicted(pod: Pod): void {
    this.known.clear();
    if (this.isStillThere(pod)) this.evicted.add(pod.metadata.uid);
    const stuck = this.stuckSiblingsOf(pod);
    this.moving.push({ pod, atMs: Date.now(), stuck });
    this.moving = this.moving.filter(({ atMs }) => Date.now() - atMs < PLACEMENT_TIMEOUT_MS);
  }

  wasEvicted(pod: Pod): boolean {
    return this.evicted.has(pod.metadata.uid);
  }

  isStillThere(pod: Pod): boolean {
    return this.pods.get(keyOf(pod))?.metadata.uid === pod.metadata.uid;
  }

  /** The replicas that had no node before a drain evicted any. Waiting for those would fail every drain. */
  private stuckSiblingsOf(pod: Pod): number {
    const uid = controllerOf(pod)?.uid;
    const earlier = this.moving.find(
      (each) => controllerOf(each.pod)?.uid === uid && !this.isReplaced(each.pod, each.stuck),
    );
    if (earlier) return earlier.stuck;
    const live = this.livePodsOf(uid);
    // The cache may show this pod's own successor already.
    const hasSuccessor = live.length >= (this.workloadsByUid(uid ?? '')[0]?.replicas ?? Infinity);
    return Math.max(0, live.filter(isUnschedulable).length - Number(hasSuccessor));
  }

  private isReplaced(pod: Pod, stuck: number): boolean {
    const [owner] = this.workloadsByUid(controllerOf(pod)?.uid ?? '');
    if (!owner || owner.kind === 'DaemonSet') return true;
    const live = this.livePodsOf(owner.metadata.uid);
    const bound = live.filter(({ spec }) => spec.nodeName).length;
    return REPLICATING_KINDS.has(owner.kind)
      ? bound + stuck >= (owner.replicas ?? 0)
      : bound === live.length && !this.isStillThere(pod);
  }

  /** A pod stays Ready for a minute after its node has gone. */
  private serves(pod: Pod): boolean {
    return isReady(pod) && this.nodes.get(pod.spec.nodeName ?? '') !== undefined;
  }

  private livePodsOf(uid = ''): Pod[] {
    return this.podsOf(uid).filter((pod) => !isTerminating(pod) && !isFinished(pod) && !this.wasEvicted(pod));
  }
}
