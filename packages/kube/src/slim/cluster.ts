import type { Node, PodDisruptionBudget } from '@snug/core/api';
import { pick, slimCondition, slimMeta } from './meta.ts';

export function slimNode(raw: Node): Node {
  const { allocatable, capacity, conditions, nodeInfo } = raw.status ?? {};
  return {
    metadata: slimMeta(raw),
    spec: pick(raw.spec ?? {}, ['taints', 'unschedulable', 'providerID']),
    status: {
      allocatable,
      capacity,
      conditions: conditions?.filter(({ type }) => type === 'Ready').map(slimCondition),
      nodeInfo: pick(nodeInfo ?? {}, ['systemUUID', 'kubeletVersion']),
    },
  };
}

export function slimBudget(raw: PodDisruptionBudget): PodDisruptionBudget {
  return {
    metadata: slimMeta(raw),
    spec: pick(raw.spec ?? {}, ['selector', 'unhealthyPodEvictionPolicy']),
    status: pick(raw.status ?? {}, [
      'disruptionsAllowed',
      'currentHealthy',
      'desiredHealthy',
      'observedGeneration',
      'disruptedPods',
    ]),
  };
}
