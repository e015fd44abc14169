import { isReady, selects, type Pod, type PodDisruptionBudget } from '../api/index.ts';
import type { Obstacle } from './verdict.ts';

/** Foresees the Eviction API's answer, to name the budget and spare the call. The API server has the last word. */
export function budgetObstacle(pod: Pod, budgets: readonly PodDisruptionBudget[]): Obstacle | undefined {
  if (pod.status?.phase === 'Pending') return undefined;
  const matching = budgets.filter(({ spec }) => selects(spec?.selector, pod.metadata.labels));
  const [budget] = matching;
  if (!budget) return undefined;
  if (matching.length > 1) {
    const names = matching.map(({ metadata }) => metadata.name).sort();
    return {
      reason: 'BudgetsOverlap',
      message: `PodDisruptionBudgets ${names.join(' and ')} select the same pods, so none can be evicted.`,
    };
  }
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = budget.status ?? {};
  if (disruptionsAllowed > 0) return undefined;
  const isMet = desiredHealthy > 0 && currentHealthy >= desiredHealthy;
  if (!isReady(pod) && (isMet || budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow')) return undefined;
  const cure = isReady(pod) ? '' : ' Set its unhealthyPodEvictionPolicy to AlwaysAllow, or resize in place.';
  return {
    reason: 'DisruptionBudget',
    message: `PodDisruptionBudget ${budget.metadata.name} allows no eviction: it wants ${desiredHealthy} healthy pods and has ${currentHealthy}.${cure}`,
  };
}
