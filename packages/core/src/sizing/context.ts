import type { Container, FeatureGates, KubeObject, PodSpec, ResourceList, StringMap } from '../api/index.ts';
import type { NodeRoom } from '../fit/index.ts';
import type { Amounts, Resource } from '../units/index.ts';

export interface LimitRangeItem {
  type: string;
  min?: ResourceList;
  max?: ResourceList;
  default?: ResourceList;
  defaultRequest?: ResourceList;
  maxLimitRequestRatio?: ResourceList;
}

export interface LimitRange extends KubeObject {
  spec?: { limits?: LimitRangeItem[] };
}

export interface ScopeRequirement {
  scopeName: string;
  operator: string;
  values?: string[];
}

export interface ResourceQuota extends KubeObject {
  spec?: { scopes?: string[]; scopeSelector?: { matchExpressions?: ScopeRequirement[] } };
  status?: { hard?: ResourceList; used?: ResourceList };
}

export interface Allocation {
  requests: Amounts;
  limits: Amounts;
}

/** The workload's claim on a quota, which its pods share evenly. */
export interface QuotaClaim {
  /** The most pods that it has at once: its replicas, and the extra ones of a rollout. */
  mostPods: number;
  /** What other workloads' pods are charged, by the quota's name. */
  takenByOthers: ReadonlyMap<string, Allocation>;
  /** A pod's successor is admitted while that pod is still charged. */
  overlaps?: boolean;
  /** It has one replica, so it is down for as long as a successor waits. */
  isAlone?: boolean;
  /** For one that would otherwise fill the quota: the largest pod of another's rollout, by the quota's name. */
  largestOther?: ReadonlyMap<string, Allocation>;
}

/** A HorizontalPodAutoscaler's utilisation metric, whose denominator is the request. */
export interface UtilisationMetric {
  hpaName: string;
  resource: Resource;
  /** Absent when it measures the whole pod. */
  container?: string;
}

/** Everything around a pod that bounds its size. What is absent bounds nothing. */
export interface SizingContext {
  gates: FeatureGates;
  maxBoostMillicores?: number;
  limitRanges?: readonly LimitRange[];
  quotas?: readonly ResourceQuota[];
  /** Those that only count pods or ReplicaSets. They refuse every size alike, so they matter only to a pod that comes on top. */
  countingQuotas?: readonly ResourceQuota[];
  quotaClaim?: QuotaClaim;
  /** For a new pod whose claim `overlaps`: the quotas without the leaving pods that it may wait for. One that is refused anyway waits for all. */
  quotasOnceVacated?: (isRefused: boolean) => readonly ResourceQuota[] | undefined;
  /** The nodes that the pod may run on; the largest are enough. */
  nodeRooms?: readonly NodeRoom[];
  /** The pod's own node, if that takes no new pods. It counts for a resize alone. */
  closedNodeRoom?: NodeRoom;
  /** Of the node that the pod is tied to, for a DaemonSet that is sized by node group. */
  nodeLabels?: StringMap;
  utilisationMetrics?: readonly UtilisationMetric[];
  /** The controller's template, to predict the replacement of a pod that carries no sizing record. */
  template?: PodSpec;
  /** From Kubernetes 1.37, the gaps in a pod's own `spec.resources` are filled in after the webhooks, from what they wrote. */
  fillsPodResourcesLate?: boolean;
  /** The API server resizes no pod before Kubernetes 1.33, and none with its own `spec.resources` before 1.36. */
  refusesResizes?: 'all' | 'withOwnResources';
}

export type Occasion =
  /** The pod is being admitted. */
  | { kind: 'creation' }
  /** The pod exists: what would admission give its successor? */
  | { kind: 'replacement'; isStillCharged?: boolean }
  /** The pod exists and is resized in place. A startup boost that has run out by `nowMs` is taken off. */
  | {
      kind: 'resize';
      nowMs: number;
      /** Takes off a startup boost whose time has not come, too. */
      endsBoost?: boolean;
      /** What this resize leaves as it is. */
      keeps?: (container: Container, resource: Resource) => boolean;
    };
