import { isDeepStrictEqual } from 'node:util';
import { namespaceOf, type FeatureGates, type KubeObject, type Pod, type Workload } from '@snug/core/api';
import {
  largestRooms,
  pinnedNodeName,
  replacementOf,
  roomOnClosedNode,
  type FitSnapshot,
} from '@snug/core/fit';
import { expectedDaemons } from '@snug/core/node-groups';
import {
  limitsCompute,
  limitsCount,
  type LimitRange,
  type ResourceQuota,
  type SizingContext,
} from '@snug/core/sizing';
import { Cache } from '../cache/cache.ts';
import type { WatchContext } from '../cache/scope.ts';
import { ServerVersion } from '../cache/server-version.ts';
import type { Index } from '../cache/store.ts';
import type { OwnerLink, Owners } from '../owners/owners.ts';
import { API } from '../transport/resources.ts';
import { AdmissionBoost, type AdmissionLease } from './admission-boost.ts';
import { awaitedAmong, leavingAmong } from './departures.ts';
import { slimHpa, type RawHpa, type UtilisationHpa } from './hpas.ts';
import { identityOf } from './identity.ts';
import { QuotaClaims } from './quota-claims.ts';

const FIRST_MINOR_TO_FILL_LATE = 37;
const FIRST_MINOR_TO_RESIZE = 33;
const FIRST_MINOR_TO_RESIZE_OWN_RESOURCES = 36;

export interface SizingSourcesOptions {
  owners: Owners;
  gates: FeatureGates;
  maxBoostMillicores?: number;
  /** The boost that admission publishes on it beats the two above. */
  admissionLease?: AdmissionLease;
  /** Without it, nothing is capped to a node. */
  snapshot?: FitSnapshot;
  /** The caller's pods, if it keeps them. Otherwise they are watched here, once some quota limits CPU or memory. */
  pods?: Cache<Pod>;
}

/** Supplies `sizePod` with everything around a pod, from caches. Quotas and HPAs that may not be read bound nothing. */
export class SizingSources {
  readonly quotasIn: Index<ResourceQuota>;
  readonly countingQuotasIn: Index<ResourceQuota>;
  readonly daemonSets: () => Workload[];
  private readonly limitRanges: Cache<LimitRange>;
  private readonly quotas: Cache<ResourceQuota>;
  private readonly hpas: Cache<UtilisationHpa, RawHpa>;
  private readonly limitRangesIn: Index<LimitRange>;
  private readonly hpasAimedAt: Index<UtilisationHpa>;
  private readonly claims: QuotaClaims;
  private readonly version: ServerVersion;
  private readonly boost: AdmissionBoost | undefined;

  constructor(
    context: WatchContext,
    private readonly options: SizingSourcesOptions,
  ) {
    this.limitRanges = new Cache(context, { resource: API.limitRanges, slim: slimLimitRange });
    this.quotas = new Cache(context, { resource: API.resourceQuotas, slim: slimQuota, optional: true });
    this.hpas = new Cache(context, { resource: API.hpas, slim: slimHpa, optional: true });
    this.limitRangesIn = this.limitRanges.index(namespaceOf);
    this.quotasIn = this.quotas.index((quota) => (bearsOnSize(quota) ? namespaceOf(quota) : undefined));
    this.countingQuotasIn = this.quotas.index((quota) =>
      bearsOnSize(quota) ? undefined : namespaceOf(quota),
    );
    this.hpasAimedAt = this.hpas.index(({ targetKey }) => targetKey);
    this.daemonSets = followDaemonSets(options.owners);
    this.version = new ServerVersion(context);
    if (options.admissionLease) this.boost = new AdmissionBoost(context, options.admissionLease);
    this.claims = new QuotaClaims(context, options.owners, options.pods);
    this.quotas.onChange((after, before) => {
      if ([after, before].some(bearsOnSize) && !isUsageChange(after, before))
        this.claims.noteQuotaChange(changedNamespace(after, before));
    });
  }

  /** Why the view may be stale. */
  get problem(): string | undefined {
    return this.limitRanges.problem;
  }

  /** What it does without. */
  get forbiddenKinds(): string[] {
    return [this.quotas, this.hpas].flatMap(({ forbiddenKind }) => forbiddenKind ?? []);
  }

  async synced(): Promise<void> {
    await Promise.all([
      this.limitRanges.synced(),
      this.quotas.synced(),
      this.hpas.synced(),
      this.version.synced(),
      this.boost?.synced(),
    ]);
    await this.claims.synced();
  }

  /** Hears of each namespace whose LimitRanges, quotas or HPAs have changed. A quota's usage does so with every pod. */
  onChange(listener: (namespace: string, isQuotaUsage: boolean) => void): void {
    this.limitRanges.onChange((after, before) => listener(changedNamespace(after, before), false));
    this.quotas.onChange((after, before) =>
      listener(changedNamespace(after, before), isUsageChange(after, before)),
    );
    this.hpas.onChange((after, before) => {
      // An HPA writes its status every few seconds.
      const bearing = (hpa: UtilisationHpa | undefined): string =>
        JSON.stringify([hpa?.targetKey, hpa?.metrics, hpa?.minReplicas]);
      if (bearing(after) !== bearing(before)) listener(changedNamespace(after, before), false);
    });
  }

  /** For a pod that exists, to resize or replace it. */
  contextFor(pod: Pod): SizingContext {
    const { owners, snapshot } = this.options;
    const chain = owners.chainOf(pod);
    const template = chain[0]?.workload?.template;
    return {
      ...this.surroundingsOf(replacementOf(pod, {}, template), chain),
      template: template?.spec,
      countingQuotas: this.countingQuotasIn(namespaceOf(pod)),
      closedNodeRoom: snapshot && roomOnClosedNode(snapshot, pod),
    };
  }

  /** The fewest replicas that an HPA may scale the pod's workload to. Undefined without one. */
  leastReplicasOf(pod: Pod): number | undefined {
    return this.options.owners.chainOf(pod).flatMap(({ key }) => this.hpasAimedAt(key))[0]?.minReplicas;
  }

  /** A custom owner is only polled. With its replicas from before a scale-up, the first pods would take the whole quota. */
  async refreshClaim(pod: Pod, chain: OwnerLink[], timeoutMs: number): Promise<void> {
    const link = this.quotasIn(namespaceOf(pod)).length > 0 && replicatorOf(chain);
    if (link) link.workload = await this.options.owners.latest(link, timeoutMs);
  }

  /** For a pod that does not exist yet, with its controllers, nearest first. */
  contextForNew(pod: Pod, chain: readonly OwnerLink[]): SizingContext {
    const context = this.surroundingsOf(pod, chain);
    const workload = context.quotas?.length ? replicatorOf(chain)?.workload : undefined;
    if (workload)
      context.quotas = this.claims.withoutPredecessors(pod.metadata.name, workload, context.quotas ?? []);
    return context;
  }

  /** The same, for one that its controller really asks for now, and that may wait for the room of a pod that leaves. */
  contextUnderReview(pod: Pod, chain: readonly OwnerLink[]): SizingContext {
    const context = this.contextForNew(pod, chain);
    const { quotas = [], quotaClaim } = context;
    const workload = quotaClaim?.overlaps && replicatorOf(chain)?.workload;
    if (!workload) return context;
    const maker = chain[0]?.workload;
    context.quotasOnceVacated = (isRefused) =>
      this.claims.onceVacated(workload, quotas, (own) =>
        isRefused ? leavingAmong(own, maker) : awaitedAmong(own, maker, Date.now()),
      );
    return context;
  }

  private surroundingsOf(pod: Pod, chain: readonly OwnerLink[]): SizingContext {
    const { gates, maxBoostMillicores, snapshot } = this.options;
    const [boost, { minor }] = [this.boost?.settings, this.version];
    const quotas = this.quotasIn(namespaceOf(pod));
    const workload = quotas.length > 0 ? replicatorOf(chain)?.workload : undefined;
    return {
      gates: boost ? { ...gates, CPUStartupBoost: boost.isOn } : gates,
      maxBoostMillicores: boost ? boost.mostMillicores : maxBoostMillicores,
      fillsPodResourcesLate: minor >= FIRST_MINOR_TO_FILL_LATE,
      refusesResizes: resizesRefusedBy(minor),
      limitRanges: this.limitRangesIn(namespaceOf(pod)).sort(byName),
      quotas: quotas.sort(byName),
      quotaClaim: workload && this.claims.claimOf(workload, quotas, snapshot?.hosts.size),
      nodeRooms: snapshot && largestRooms(snapshot, pod, (node) => expectedDaemons(node, this.daemonSets())),
      nodeLabels: snapshot?.hosts.get(pinnedNodeName(pod.spec) ?? '')?.node.metadata.labels,
      utilisationMetrics: chain.flatMap(({ key }) => this.hpasAimedAt(key)).flatMap(({ metrics }) => metrics),
    };
  }
}

function resizesRefusedBy(minor: number): SizingContext['refusesResizes'] {
  if (!minor || minor >= FIRST_MINOR_TO_RESIZE_OWN_RESOURCES) return undefined;
  return minor < FIRST_MINOR_TO_RESIZE ? 'all' : 'withOwnResources';
}

/** The controller whose replicas count the pod: a ReplicaSet's owner spans the ReplicaSets of a rollout. */
function replicatorOf([direct, above]: readonly OwnerLink[]): OwnerLink | undefined {
  const isSpanned = direct?.ref.kind === 'ReplicaSet' && above?.workload?.replicas !== undefined;
  return isSpanned ? above : direct;
}

function followDaemonSets({ workloads }: Owners): () => Workload[] {
  const ofVersion = workloads.index(({ apiVersion, kind }) =>
    kind === 'DaemonSet' ? apiVersion : undefined,
  );
  return () => ofVersion('apps/v1');
}

function changedNamespace(after?: KubeObject, before?: KubeObject): string {
  return (after ?? before)?.metadata.namespace ?? '';
}

function isUsageChange(after?: ResourceQuota, before?: ResourceQuota): boolean {
  const termsOf = (quota?: ResourceQuota): unknown => quota && [quota.spec, quota.status?.hard];
  return isDeepStrictEqual(termsOf(after), termsOf(before));
}

function byName(a: KubeObject, b: KubeObject): number {
  return a.metadata.name < b.metadata.name ? -1 : 1;
}

function slimLimitRange(raw: LimitRange): LimitRange {
  return { metadata: identityOf(raw), spec: raw.spec };
}

/** It limits CPU or memory, or a pod could enter it by being given requests. */
function bearsOnSize(quota: ResourceQuota | undefined): boolean {
  return Boolean(quota && (limitsCompute(quota) || quota.spec?.scopes?.length || quota.spec?.scopeSelector));
}

function slimQuota(raw: ResourceQuota): ResourceQuota | undefined {
  if (!bearsOnSize(raw) && !limitsCount(raw)) return undefined;
  const { scopes, scopeSelector } = raw.spec ?? {};
  return { metadata: identityOf(raw), spec: { scopes, scopeSelector }, status: raw.status };
}
