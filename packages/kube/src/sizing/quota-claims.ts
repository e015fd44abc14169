import {
  controllerOf,
  isFinished,
  namespaceOf,
  type Container,
  type Pod,
  type Workload,
} from '@snug/core/api';
import { chargeOn, largestChargeOn, type QuotaClaim, type ResourceQuota } from '@snug/core/sizing';
import { Cache } from '../cache/cache.ts';
import type { WatchContext } from '../cache/scope.ts';
import type { Index } from '../cache/store.ts';
import { workloadKey } from '../owners/owner-key.ts';
import type { Owners } from '../owners/owners.ts';
import { pick } from '../slim/meta.ts';
import { API } from '../transport/resources.ts';
import { identityOf } from './identity.ts';

// A Deployment's default maxSurge.
const SURGE_FRACTION = 0.25;
/** A ReplicaSet makes a pod's successor while the old one is still charged. These kinds wait for it to go. */
const WAITING_KINDS = ['StatefulSet', 'DaemonSet', 'Job'];

interface Others {
  takenByOthers: QuotaClaim['takenByOthers'];
  largestOther: QuotaClaim['takenByOthers'];
}

/**
 * Works out a workload's claim on its quotas from the pods themselves. A quota's `used` trails
 * a deletion, which would make each replacement look as if it had less room than it has.
 */
export class QuotaClaims {
  private pods?: { cache: Cache<Pod>; inNamespace: Index<Pod> };
  /** By namespace and then by workload; dropped when a pod or a quota of the namespace changes. */
  private readonly taken = new Map<string, Map<string, Others>>();

  constructor(
    private readonly context: WatchContext,
    private readonly owners: Owners,
    private readonly sharedPods?: Cache<Pod>,
  ) {}

  /** Until the first quota appears, no pod is watched or indexed. */
  noteQuotaChange(namespace: string): void {
    this.taken.delete(namespace);
    if (this.pods) return;
    const cache = this.sharedPods ?? new Cache(this.context, { resource: API.pods, slim: slimToCharge });
    this.pods = { cache, inNamespace: cache.index(namespaceOf) };
    cache.onChange((after, before) => {
      const pod = after ?? before;
      if (pod) this.taken.delete(namespaceOf(pod));
    });
  }

  async synced(): Promise<void> {
    await this.pods?.cache.synced();
  }

  /** `nodeCount` stands in for the size of a DaemonSet that makes its first pods before it states one. */
  claimOf(workload: Workload, quotas: readonly ResourceQuota[], nodeCount = 1): QuotaClaim | undefined {
    if (!this.pods?.cache.isSynced || workload.replicas === undefined) return undefined;
    const [namespace, key] = [namespaceOf(workload), workloadKey(workload)];
    const known = this.taken.get(namespace) ?? new Map<string, Others>();
    this.taken.set(namespace, known);
    let others = known.get(key);
    if (!others) {
      const ownUids = new Set([workload, ...this.owners.childrenOf(key)].map(({ metadata }) => metadata.uid));
      const pods = this.pods.inNamespace(namespace).filter((pod) => !ownUids.has(controllerOf(pod)?.uid));
      const surging = pods.filter((pod) => controllerOf(pod)?.kind === 'ReplicaSet');
      others = {
        takenByOthers: new Map(quotas.map((quota) => [quota.metadata.name, chargeOn(quota, pods)])),
        largestOther: new Map(quotas.map((quota) => [quota.metadata.name, largestChargeOn(quota, surging)])),
      };
      known.set(key, others);
    }
    const replicas = workload.replicas || (workload.kind === 'DaemonSet' ? nodeCount : 0);
    const { takenByOthers, largestOther } = others;
    if (WAITING_KINDS.includes(workload.kind) && !workload.surges)
      return { mostPods: Math.max(1, replicas), takenByOthers, largestOther };
    const mostPods = Math.max(1, replicas + Math.ceil(replicas * SURGE_FRACTION));
    return { mostPods, takenByOthers, overlaps: !WAITING_KINDS.includes(workload.kind) };
  }
}

function slimToCharge(raw: Pod): Pod | undefined {
  if (isFinished(raw)) return undefined;
  const slim = (container: Container): Container => pick(container, ['name', 'resources', 'restartPolicy']);
  const controller = controllerOf(raw);
  return {
    metadata: { ...identityOf(raw), ownerReferences: controller && [controller] },
    spec: {
      ...pick(raw.spec, ['resources', 'overhead', 'activeDeadlineSeconds', 'priorityClassName', 'affinity']),
      containers: raw.spec.containers.map(slim),
      initContainers: raw.spec.initContainers?.map(slim),
    },
  };
}
