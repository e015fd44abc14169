import type { Pod, PodSpec } from '../api/index.ts';
import { amountOf, formatAmount, readableAmount, RESOURCES, type Resource } from '../units/index.ts';
import { chargeOf, chargeOn, overheadOf } from './charge.ts';
import type { Allocation, Occasion, QuotaClaim, ResourceQuota, SizingContext } from './context.ts';
import type { Ceiling } from './pod-caps.ts';
import { qosClassOf } from './qos.ts';
import { isInScope } from './quota-scopes.ts';
import type { ContainerSizing, Refusal } from './result.ts';
import { readCeiling } from './value.ts';

type Side = keyof Allocation;

/** More would starve the workload for a rollout that may never come. */
const MOST_KEPT_FOR_OTHERS = 0.25;

const QUOTA_KEYS = RESOURCES.flatMap((resource): { key: string; resource: Resource; side: Side }[] => [
  { key: resource, resource, side: 'requests' },
  { key: `requests.${resource}`, resource, side: 'requests' },
  { key: `limits.${resource}`, resource, side: 'limits' },
]);

const POD_COUNT_KEYS = ['pods', 'count/pods'];
const REPLICA_SET_COUNT_KEY = 'count/replicasets.apps';
const COUNT_KEYS = [...POD_COUNT_KEYS, REPLICA_SET_COUNT_KEY];

export function limitsCount(quota: ResourceQuota): boolean {
  return COUNT_KEYS.some((key) => quota.status?.hard?.[key] !== undefined);
}

export function limitsCompute(quota: ResourceQuota): boolean {
  return hardLinesOf(quota).length > 0;
}

/** The quota as it will be once its count has caught up with pods that are charged no more than this. */
export function withUseAtMost(quota: ResourceQuota, most: Allocation): ResourceQuota {
  const used = { ...quota.status?.used };
  for (const { key, resource, side } of hardLinesOf(quota)) {
    const amount = Math.min(amountOf(resource, used[key]) ?? 0, most[side][resource] ?? 0);
    used[key] = formatAmount(resource, amount);
  }
  return { ...quota, status: { ...quota.status, used } };
}

/** The pod may have what the quota has free, and no more than an even share among its workload's pods. */
export function quotaCeilings(
  spec: PodSpec,
  resource: Resource,
  { quotas = [], quotaClaim }: SizingContext,
  occasion: Occasion,
): Ceiling[] {
  // Once anything is written, the pod is not BestEffort.
  return quotas
    .filter((quota) => isInScope(quota, spec, false))
    .flatMap((quota) =>
      linesOf(quota, spec, occasion)
        .filter((line) => line.resource === resource)
        .map((line): Ceiling => {
          const { side, free, released } = line;
          const share = quotaClaim ? shareOf(quotaClaim, quota.metadata.name, line) : Infinity;
          const most = Math.min(free + released, share) - overheadOf(spec, resource);
          const of = side === 'requests' ? 'request' : 'limit';
          return { reason: 'ResourceQuota', by: `ResourceQuota ${quota.metadata.name}`, of, most };
        }),
    );
}

function shareOf(
  { takenByOthers, mostPods, largestOther }: QuotaClaim,
  quotaName: string,
  line: HardLine,
): number {
  const read = (byQuota: QuotaClaim['largestOther']): number =>
    byQuota?.get(quotaName)?.[line.side][line.resource] ?? 0;
  const [left, largest] = [line.hard - read(takenByOthers), read(largestOther)];
  return Math.floor((largest <= left * MOST_KEPT_FOR_OTHERS ? left - largest : left) / mostPods);
}

/** Why a quota would refuse the pod `next`, which takes the place of `present` unless it is being created. */
export function quotaRefusal(
  next: PodSpec,
  present: PodSpec,
  quotas: readonly ResourceQuota[] | undefined,
  occasion: Occasion,
): Refusal | undefined {
  if (!quotas?.length) return undefined;
  const charge = chargeOf(next);
  const isBestEffort = qosClassOf(next) === 'BestEffort';
  for (const quota of quotas.filter((each) => isInScope(each, next, isBestEffort))) {
    const refuse = (why: string): Refusal => ({
      reason: 'ResourceQuota',
      message: `ResourceQuota ${quota.metadata.name} ${why}`,
    });
    for (const { key, resource, side, free, released } of linesOf(quota, present, occasion)) {
      const needed = charge[side][resource] ?? 0;
      if (!statesEverywhere(next, side, resource)) return refuse(`needs ${key} on every container`);
      if (needed <= free + released || needed <= (occasion.kind === 'resize' ? released : 0)) continue;
      const left = readableAmount(resource, Math.max(0, free + released));
      return refuse(`has ${left} of ${key} left, and the pod needs ${readableAmount(resource, needed)}`);
    }
    const releasedPods = isReleased(quota, present, occasion) ? 1 : 0;
    const isFull = POD_COUNT_KEYS.some((key) => freeIn(quota, key, 'memory') + releasedPods < 1);
    if (isFull && occasion.kind !== 'resize') return refuse('allows no more pods');
  }
  return undefined;
}

/** Why a quota would stall a rolling restart, which makes a ReplicaSet and starts `next` beside the old pod. */
export function restartRefusal(next: PodSpec, quotas: readonly ResourceQuota[]): Refusal | undefined {
  const ofPod = quotaRefusal(next, next, quotas, { kind: 'creation' });
  if (ofPod) return { ...ofPod, message: `${ofPod.message}, as new-pod-first starts it beside the old one` };
  const full = quotas.find((quota) => freeIn(quota, REPLICA_SET_COUNT_KEY, 'memory') < 1);
  if (!full) return undefined;
  const message = `ResourceQuota ${full.metadata.name} allows no more ReplicaSets, and new-pod-first needs one`;
  return { reason: 'ResourceQuota', message };
}

/** The limits on CPU and memory that have no room for one more such pod. */
export function shortLinesFor(spec: PodSpec, quotas: readonly ResourceQuota[] = []): HardLine[] {
  const charge = chargeOf(spec);
  return quotas
    .filter((quota) => isInScope(quota, spec, qosClassOf(spec) === 'BestEffort'))
    .flatMap((quota) => linesOf(quota, spec, { kind: 'creation' }))
    .filter(({ side, resource, free }) => (charge[side][resource] ?? 0) > free);
}

/** The limits that have no room for what these containers of a running pod gain, if no loss counts. */
export function linesShortOfGrowth(
  spec: PodSpec,
  containers: readonly ContainerSizing[],
  quotas: readonly ResourceQuota[] = [],
): HardLine[] {
  const gainOn = ({ side, resource }: HardLine): number =>
    containers.reduce(
      (sum, { current, next }) =>
        sum + Math.max(0, (next[side][resource] ?? 0) - (current[side][resource] ?? 0)),
      0,
    );
  return quotas
    .filter((quota) => isInScope(quota, spec, false))
    .flatMap((quota) => linesOf(quota, spec, { kind: 'creation' }))
    .filter((line) => gainOn(line) > Math.max(0, line.free));
}

/** A quota whose free room cannot hold this pod, or its growth from `present`, beside others that it does not count yet. */
export function contestedQuota(
  pod: Pod,
  others: readonly Pod[],
  quotas: readonly ResourceQuota[],
  present?: Pod,
): ResourceQuota | undefined {
  return quotas.find((quota) => {
    const [own, theirs] = [chargeOn(quota, [pod]), chargeOn(quota, others)];
    const held = chargeOn(quota, present ? [present] : []);
    return hardLinesOf(quota).some(({ key, resource, side }) => {
      const needed = (own[side][resource] ?? 0) - (held[side][resource] ?? 0);
      const promised = theirs[side][resource] ?? 0;
      return needed > 0 && promised > 0 && needed + promised > freeIn(quota, key, resource);
    });
  });
}

/** A quota that has room for a restart's pod and ReplicaSet, but not if the pods that it does not count yet take one each. */
export function contestedCount(others: number, quotas: readonly ResourceQuota[]): ResourceQuota | undefined {
  return quotas.find(
    (quota) => others > 0 && COUNT_KEYS.some((key) => freeIn(quota, key, 'memory') <= others),
  );
}

export interface HardLine {
  key: string;
  resource: Resource;
  side: Side;
  hard: number;
}

/** The quota's limits on CPU and memory. */
export function hardLinesOf(quota: ResourceQuota): HardLine[] {
  return QUOTA_KEYS.filter(({ key }) => quota.status?.hard?.[key] !== undefined).map((line) => ({
    ...line,
    hard: hardIn(quota, line.key, line.resource),
  }));
}

interface Line extends HardLine {
  free: number;
  /** What the present pod gives back. */
  released: number;
}

function linesOf(quota: ResourceQuota, present: PodSpec, occasion: Occasion): Line[] {
  const charge = isReleased(quota, present, occasion) ? chargeOf(present) : undefined;
  return hardLinesOf(quota).map((line) => ({
    ...line,
    free: freeIn(quota, line.key, line.resource),
    released: charge?.[line.side][line.resource] ?? 0,
  }));
}

function isReleased(quota: ResourceQuota, present: PodSpec, occasion: Occasion): boolean {
  if (occasion.kind === 'creation' || (occasion.kind === 'replacement' && occasion.isStillCharged))
    return false;
  return isInScope(quota, present, qosClassOf(present) === 'BestEffort');
}

function hardIn({ status }: ResourceQuota, key: string, countedLike: Resource): number {
  return readCeiling(countedLike, status?.hard?.[key])?.amount ?? Infinity;
}

function freeIn(quota: ResourceQuota, key: string, countedLike: Resource): number {
  return hardIn(quota, key, countedLike) - (amountOf(countedLike, quota.status?.used?.[key]) ?? 0);
}

function statesEverywhere(spec: PodSpec, side: Side, resource: Resource): boolean {
  if (spec.resources?.requests ?? spec.resources?.limits) return true;
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  return containers.every(({ resources }) => resources?.[side]?.[resource] !== undefined);
}
