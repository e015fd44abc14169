import {
  budgetsCovering,
  formatTime,
  isReady,
  parseTime,
  type Pod,
  type PodDisruptionBudget,
} from '../api/index.ts';
import { MINUTE_MS, SECOND_MS } from '../units/index.ts';
import { createdMs } from './pod-state.ts';
import type { Obstacle } from './verdict.ts';

// The disruption controller waits this long for a pod to go once its eviction has been granted.
const GRANT_LIFETIME_MS = 2 * MINUTE_MS;
// Well short of that, even on a clock that is off.
const GRANT_USABLE_MS = 90 * SECOND_MS;

/** Foresees the Eviction API's answer, to name the budget and spare the call. The API server has the last word. */
export function budgetObstacle(pod: Pod, budgets: readonly PodDisruptionBudget[]): Obstacle | undefined {
  if (pod.status?.phase === 'Pending') return undefined;
  const matching = budgetsCovering(pod, budgets);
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
  return (
    spentOnGrant(budget) ?? {
      reason: 'DisruptionBudget',
      message: `PodDisruptionBudget ${budget.metadata.name} allows no eviction: it wants ${desiredHealthy} healthy pods and has ${currentHealthy}.${cure}`,
    }
  );
}

/**
 * The API server spends the budget first and deletes the pod afterwards. If it or its caller dies in between, it
 * refuses a repeat. True when this pod's budget was spent so, and already counts it as gone: deleting it costs nothing.
 */
export function holdsGrant(pod: Pod, budgets: readonly PodDisruptionBudget[], nowMs: number): boolean {
  const [budget, rival] = budgetsCovering(pod, budgets);
  const {
    disruptionsAllowed = 0,
    currentHealthy = 0,
    desiredHealthy = 0,
    disruptedPods,
  } = budget?.status ?? {};
  const grantedMs = parseTime(disruptedPods?.[pod.metadata.name]);
  if (rival || grantedMs === undefined || disruptionsAllowed > 0 || !isReady(pod)) return false;
  // A grant goes by name, so an older one was for this pod's predecessor.
  const isOwn = grantedMs > createdMs(pod);
  return isOwn && nowMs < grantedMs + GRANT_USABLE_MS && currentHealthy >= desiredHealthy;
}

function spentOnGrant({ metadata, status }: PodDisruptionBudget): Obstacle | undefined {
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
