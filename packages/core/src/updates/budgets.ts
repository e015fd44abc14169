import { formatTime, isReady, parseTime, selects, type Pod, type PodDisruptionBudget } from '../api/index.ts';
import { MINUTE_MS } from '../units/index.ts';
import type { Obstacle } from './verdict.ts';

// The disruption controller waits this long for a pod to go once its eviction has been granted.
const GRANT_LIFETIME_MS = 2 * MINUTE_MS;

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
  const unfinished = unfinishedEviction(budget);
  if (unfinished) return unfinished;
  const cure = isReady(pod) ? '' : ' Set its unhealthyPodEvictionPolicy to AlwaysAllow, or resize in place.';
  return {
    reason: 'DisruptionBudget',
    message: `PodDisruptionBudget ${budget.metadata.name} allows no eviction: it wants ${desiredHealthy} healthy pods and has ${currentHealthy}.${cure}`,
  };
}

/** An eviction that was cut off between spending the budget and deleting the pod. The API server refuses a repeat. */
function unfinishedEviction({ metadata, status }: PodDisruptionBudget): Obstacle | undefined {
  const { currentHealthy = 0, desiredHealthy = 0, disruptedPods = {} } = status ?? {};
  const grants = Object.entries(disruptedPods).sort(([, a], [, b]) => a.localeCompare(b));
  const [podName, grantedAt] = grants[0] ?? [];
  const grantedMs = parseTime(grantedAt);
  if (grantedMs === undefined || currentHealthy + grants.length <= desiredHealthy) return undefined;
  return {
    reason: 'DisruptionBudget',
    message: `PodDisruptionBudget ${metadata.name} is spent on pod ${podName}, whose eviction has not gone through. Kubernetes gives it back at ${formatTime(grantedMs + GRANT_LIFETIME_MS)}; deleting that pod ends the wait.`,
  };
}
