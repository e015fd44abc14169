import type { Condition, KubeObject, QuantityText, ResourceList } from './meta.ts';

export const UPDATE_MODES = ['Off', 'Initial', 'Recreate', 'Auto', 'InPlaceOrRecreate', 'InPlace'] as const;
export type UpdateMode = (typeof UPDATE_MODES)[number];

export interface StartupBoost {
  cpu?: { type?: string; factor?: number; quantity?: QuantityText; durationSeconds?: number };
}

export interface ContainerPolicy {
  containerName?: string;
  mode?: string;
  minAllowed?: ResourceList;
  maxAllowed?: ResourceList;
  controlledResources?: string[];
  controlledValues?: string;
  oomBumpUpRatio?: QuantityText;
  oomMinBumpUp?: QuantityText;
  memoryAggregationIntervalSeconds?: number;
  memoryAggregationIntervalCount?: number;
  startupBoost?: StartupBoost;
}

export interface EvictionRequirement {
  resources: string[];
  changeRequirement: string;
}

export interface TargetRef {
  apiVersion?: string;
  kind: string;
  name: string;
}

/** Most validation is in a webhook that fails open, so a stored spec may break any of its rules. */
export interface VpaSpec {
  targetRef?: TargetRef;
  updatePolicy?: {
    updateMode?: string;
    minReplicas?: number;
    evictionRequirements?: EvictionRequirement[];
    evictAfterOOMSeconds?: number;
  };
  resourcePolicy?: { containerPolicies?: ContainerPolicy[] };
  recommenders?: { name: string }[];
  startupBoost?: StartupBoost;
}

export interface ContainerRecommendation {
  containerName: string;
  target: ResourceList;
  lowerBound?: ResourceList;
  upperBound?: ResourceList;
  uncappedTarget?: ResourceList;
}

/** A DaemonSet's recommendation for each value of one node label. Upstream's CRD has no such field. */
export interface NodeGroupRecommendations {
  label: string;
  groups: { value: string; containerRecommendations: ContainerRecommendation[] }[];
}

export interface VpaStatus {
  observedGeneration?: number;
  /** The workload that the figures are for. Upstream's CRD has no such field. */
  targetName?: string;
  recommendation?: { containerRecommendations?: ContainerRecommendation[] };
  nodeGroups?: NodeGroupRecommendations;
  conditions?: Condition[];
}

export interface Vpa extends KubeObject {
  spec: VpaSpec;
  status?: VpaStatus;
}

export interface HistogramCheckpoint {
  referenceTimestamp?: string | null;
  bucketWeights?: Record<string, number>;
  totalWeight?: number;
}

export interface CheckpointStatus {
  version?: string;
  lastUpdateTime?: string | null;
  firstSampleStart?: string | null;
  lastSampleStart?: string | null;
  totalSamplesCount?: number;
  cpuHistogram?: HistogramCheckpoint;
  memoryHistogram?: HistogramCheckpoint;
}

export interface VpaCheckpoint extends KubeObject {
  spec?: { vpaObjectName?: string; containerName?: string };
  status?: CheckpointStatus;
}
