import type { Condition, KubeObject, ResourceList } from './meta.ts';
import { selects, type LabelSelector } from './selector.ts';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
  timeAdded?: string;
}

export interface Node extends KubeObject {
  spec?: { taints?: Taint[]; unschedulable?: boolean; providerID?: string };
  status?: {
    allocatable?: ResourceList;
    capacity?: ResourceList;
    conditions?: Condition[];
    nodeInfo?: { systemUUID?: string; kubeletVersion?: string };
  };
}

export const KWOK_NODE_ANNOTATION = 'kwok.x-k8s.io/node';

export function isKwokNode(node: Node): boolean {
  return node.metadata.annotations?.[KWOK_NODE_ANNOTATION] === 'fake';
}

export interface PodDisruptionBudget extends KubeObject {
  spec?: { selector?: LabelSelector; unhealthyPodEvictionPolicy?: string };
  status?: {
    disruptionsAllowed?: number;
    currentHealthy?: number;
    desiredHealthy?: number;
    observedGeneration?: number;
    /** When the API server granted each eviction whose pod has not been seen to go. */
    disruptedPods?: Record<string, string>;
  };
}

/** Those of a namespace's budgets that cover this pod of it. */
export function budgetsCovering(
  pod: KubeObject,
  budgets: readonly PodDisruptionBudget[],
): PodDisruptionBudget[] {
  return budgets.filter(({ spec }) => selects(spec?.selector, pod.metadata.labels));
}

export interface PodMetrics extends KubeObject {
  timestamp?: string;
  containers?: { name: string; usage?: ResourceList }[];
}
