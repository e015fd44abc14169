import {
  controllerOf,
  isFinished,
  namespaceOf,
  podCondition,
  type Container,
  type Pod,
  type Workload,
} from '@snug/core/api';
import {
  QuotaTally,
  withUseAtMost,
  type Allocation,
  type QuotaClaim,
  type ResourceQuota,
} from '@snug/core/sizing';
import { Cache } from '../cache/cache.ts';
import type { WatchContext } from '../cache/scope.ts';
import type { Index } from '../cache/store.ts';
import { workloadKey } from '../owners/owner-key.ts';
import type { Owners } from '../owners/owners.ts';
import { pick, slimCondition } from '../slim/meta.ts';
import { API } from '../transport/resources.ts';
import { Departures } from './departures.ts';
import { identityOf } from './identity.ts';

// A Deployment's default maxSurge.
const SURGE_FRACTION = 0.25;
/** A ReplicaSet makes a pod's successor while the old one is still charged. These kinds wait for it to go. */
const WAITING_KINDS = ['StatefulSet', 'DaemonSet', 'Job'];

interface Pods {
  cache: Cache<Pod>;
  inNamespace: Index<Pod>;
  byControllerUid: Index<Pod>;
}

/**
 * Works out a workload's claim on its quotas from the pods themselves. A quota's `used` trails
 * a deletion, which would make each replacement look as if it had less room than it has.
 */
export class QuotaClaims {
  private pods?: Pods;
  /** By namespace and then by quota. */
  private readonly tallies = new Map<string, Map<string, QuotaTally>>();
  /** A plan asks once for each pod of a workload. Dropped when a pod or a quota changes. */
  private claims = new WeakMap<Workload, QuotaClaim>();
  private readonly departures = new Departures();

  constructor(
    private readonly context: WatchContext,
    private readonly owners: Owners,
    private readonly sharedPods?: Cache<Pod>,
  ) {}

  /** For a quota that comes, goes or changes its scope. Until the first appears, no pod is watched or indexed. */
  noteQuotaChange(namespace: string): void {
    this.tallies.delete(namespace);
    this.claims = new WeakMap();
    if (this.pods) return;
    const cache = this.sharedPods ?? new Cache(this.context, { resource: API.pods, slim: slimToCharge });
    const byControllerUid = cache.index((pod) => controllerOf(pod)?.uid);
    this.pods = { cache, inNamespace: cache.index(namespaceOf), byControllerUid };
    cache.onChange((after, before) => {
      if (before && !after) this.departures.note(before);
      const pod = after ?? before;
      const tallies = pod && this.tallies.get(namespaceOf(pod));
      if (!tallies) return;
      for (const tally of tallies.values()) tally.set(pod.metadata.name, after);
      this.claims = new WeakMap();
    });
  }

  async synced(): Promise<void> {
    await this.pods?.cache.synced();
  }

  /** `nodeCount` stands in for the size of a DaemonSet that makes its first pods before it states one. */
  claimOf(workload: Workload, quotas: readonly ResourceQuota[], nodeCount = 1): QuotaClaim | undefined {
    const { pods } = this;
    if (!pods?.cache.isSynced || workload.replicas === undefined) return undefined;
    const known = this.claims.get(workload);
    if (known) return known;
    const own = this.podsOf(workload, pods);
    const byQuota = (read: (tally: QuotaTally) => Allocation): QuotaClaim['takenByOthers'] =>
      new Map(quotas.map((quota) => [quota.metadata.name, read(this.tallyOf(quota, pods))]));
    const takenByOthers = byQuota((tally) => tally.without(own));
    const replicas = workload.replicas || (workload.kind === 'DaemonSet' ? nodeCount : 0);
    const waits = WAITING_KINDS.includes(workload.kind);
    const claim =
      waits && !workload.surges
        ? {
            mostPods: Math.max(1, replicas),
            takenByOthers,
            largestOther: byQuota((tally) => tally.largestSurging),
          }
        : {
            mostPods: Math.max(1, replicas + Math.ceil(replicas * SURGE_FRACTION)),
            takenByOthers,
            overlaps: !waits,
            ...(replicas === 1 && { isAlone: true }),
          };
    if (replicas === workload.replicas) this.claims.set(workload, claim);
    return claim;
  }

  /**
   * For a successor that waits for the old pod to go. Sized by a count that still has that pod, it would stay far too small.
   * At its full size it is refused at worst, and its controller tries again.
   */
  withoutPredecessors(
    podName: string,
    workload: Workload,
    quotas: readonly ResourceQuota[],
  ): readonly ResourceQuota[] {
    const { pods } = this;
    if (!pods?.cache.isSynced || !WAITING_KINDS.includes(workload.kind) || workload.surges) return quotas;
    // A StatefulSet's successor has the old pod's name, and so shows that it has gone before this cache may.
    const predecessor = pods.cache.get(`${namespaceOf(workload)}/${podName}`);
    if (!predecessor && !this.departures.hasLostPod(workload)) return quotas;
    return this.without(predecessor ? [predecessor] : [], quotas, pods);
  }

  /**
   * For a successor that comes beside the old pod: the quotas as they will be once those of the workload's pods
   * have gone that `leavingOf` picks.
   */
  onceVacated(
    workload: Workload,
    quotas: readonly ResourceQuota[],
    leavingOf: (own: Pod[]) => Pod[],
  ): readonly ResourceQuota[] | undefined {
    const { pods } = this;
    if (!pods?.cache.isSynced) return undefined;
    const leaving = leavingOf(this.podsOf(workload, pods));
    const hasLostOne = this.controllersOf(workload).some((each) => this.departures.hasLostPod(each));
    return leaving.length > 0 || hasLostOne ? this.without(leaving, quotas, pods) : undefined;
  }

  private without(gone: readonly Pod[], quotas: readonly ResourceQuota[], pods: Pods): ResourceQuota[] {
    return quotas.map((quota) => withUseAtMost(quota, this.tallyOf(quota, pods).without(gone)));
  }

  private controllersOf(workload: Workload): Workload[] {
    return [workload, ...this.owners.childrenOf(workloadKey(workload))];
  }

  private podsOf(workload: Workload, pods: Pods): Pod[] {
    return this.controllersOf(workload)
      .flatMap(({ metadata }) => pods.byControllerUid(metadata.uid ?? ''))
      .filter((pod) => namespaceOf(pod) === namespaceOf(workload));
  }

  private tallyOf(quota: ResourceQuota, pods: Pods): QuotaTally {
    const [namespace, { name }] = [namespaceOf(quota), quota.metadata];
    const tallies = this.tallies.get(namespace) ?? new Map<string, QuotaTally>();
    const tally = tallies.get(name) ?? new QuotaTally(quota, pods.inNamespace(namespace));
    this.tallies.set(namespace, tallies.set(name, tally));
    return tally;
  }
}

function slimToCharge(raw: Pod): Pod | undefined {
  if (isFinished(raw)) return undefined;
  const slim = (container: Container): Container => pick(container, ['name', 'resources', 'restartPolicy']);
  const controller = controllerOf(raw);
  const disruption = podCondition(raw, 'DisruptionTarget');
  return {
    metadata: {
      ...identityOf(raw),
      ownerReferences: controller && [controller],
      deletionTimestamp: raw.metadata.deletionTimestamp,
    },
    spec: {
      ...pick(raw.spec, ['resources', 'overhead', 'activeDeadlineSeconds', 'priorityClassName', 'affinity']),
      containers: raw.spec.containers.map(slim),
      initContainers: raw.spec.initContainers?.map(slim),
    },
    status: disruption && { conditions: [slimCondition(disruption)] },
  };
}
