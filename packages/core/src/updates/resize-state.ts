import { SIDES } from '../sizing/index.ts';
import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import {
  allContainers,
  containerStatus,
  currentResources,
  parseTime,
  podCondition,
  restartsToResize,
  type Container,
  type Pod,
} from '../api/index.ts';
import {
  amountOf,
  amountsOf,
  HOUR_MS,
  MINUTE_MS,
  RESOURCES,
  SECOND_MS,
  type Resource,
} from '../units/index.ts';
import type { Change } from './verdict.ts';

const DEFERRED_TIMEOUT_MS = 5 * MINUTE_MS;
const IN_PROGRESS_TIMEOUT_MS = HOUR_MS;
// For this long after a resize, an older condition still speaks of the one before.
const KUBELET_REACTION_MS = 5 * SECOND_MS;
// A kubelet tries a failed resize again at each sync, which comes about every minute.
const KUBELET_RETRIES_MS = 2 * MINUTE_MS;
const LASTING_FAILURE = /below current usage/;
// A kubelet reads CPU requests back from cgroup shares, which cannot go below two.
const LEAST_CPU_SHARES = 2;

export interface ResizeState {
  reason: 'ResizeInProgress' | 'ResizeDeferred' | 'ResizeInfeasible';
  /** The kubelet's own words. */
  detail?: string;
  /** The node had room, and failed in the attempt, as with a memory limit below the usage. */
  hasFailed?: boolean;
  /** When waiting for it stops being worthwhile. */
  stuckAtMs?: number;
  /** When to read the pod's conditions again, though nothing has changed. */
  recheckAtMs?: number;
}

export function resizedAtMs(pod: Pod): number | undefined {
  return parseTime(pod.metadata.annotations?.[UPDATER_ANNOTATIONS.resizedAt.key]);
}

/** Read from the pod alone, so that a restart forgets no clock and a successor inherits none. */
export function resizeStateOf(pod: Pod, nowMs: number): ResizeState | undefined {
  const askedMs = resizedAtMs(pod);
  const after = (sinceMs: number | undefined, timeoutMs: number): number | undefined =>
    sinceMs === undefined ? undefined : sinceMs + timeoutMs;
  const condition = ['PodResizePending', 'PodResizeInProgress']
    .map((type) => podCondition(pod, type))
    .find((found) => found?.status === 'True');
  if (!condition) {
    if (!allContainers(pod).some((container) => trailsSpec(pod, container))) return undefined;
    return { reason: 'ResizeInProgress', stuckAtMs: after(askedMs, IN_PROGRESS_TIMEOUT_MS) };
  }
  const sinceMs = parseTime(condition.lastTransitionTime) ?? askedMs;
  if (
    askedMs !== undefined &&
    (sinceMs ?? 0) < askedMs - SECOND_MS &&
    nowMs < askedMs + KUBELET_REACTION_MS
  ) {
    return { reason: 'ResizeInProgress', recheckAtMs: askedMs + KUBELET_REACTION_MS };
  }
  const detail = condition.message;
  if (condition.reason === 'Deferred') {
    return { reason: 'ResizeDeferred', detail, stuckAtMs: after(sinceMs, DEFERRED_TIMEOUT_MS) };
  }
  if (condition.type === 'PodResizeInProgress' && !condition.reason) {
    return { reason: 'ResizeInProgress', detail, stuckAtMs: after(sinceMs, IN_PROGRESS_TIMEOUT_MS) };
  }
  const hasFailed = condition.type === 'PodResizeInProgress';
  const mayPassUntilMs =
    hasFailed && !LASTING_FAILURE.test(detail ?? '') && after(sinceMs, KUBELET_RETRIES_MS);
  if (mayPassUntilMs && nowMs < mayPassUntilMs)
    return { reason: 'ResizeInProgress', detail, recheckAtMs: mayPassUntilMs };
  return { reason: 'ResizeInfeasible', detail, hasFailed, stuckAtMs: 0 };
}

/** The API server's own test: a kubelet that can resize reports a running container's resources. */
export function supportsResize(pod: Pod): boolean {
  if (pod.spec.os?.name === 'windows') return false;
  const running = pod.status?.containerStatuses?.find((status) => status.state?.running);
  return !running || running.resources !== undefined;
}

export function restartsOnResize(pod: Pod, changes: readonly Change[]): boolean {
  return allContainers(pod).some((container) =>
    changes.some(
      (change) => change.container === container.name && restartsToResize(container, change.resource),
    ),
  );
}

/** Whether what the spec asks for, and the kubelet has yet to apply, restarts a container. */
export function awaitsRestart(pod: Pod): boolean {
  return allContainers(pod).some((container) => {
    const applied = containerStatus(pod, container.name)?.resources;
    const isOpen = (resource: Resource): boolean =>
      SIDES.some(
        (side) =>
          amountOf(resource, applied?.[side]?.[resource]) !==
          amountOf(resource, container.resources?.[side]?.[resource]),
      );
    return RESOURCES.some((resource) => restartsToResize(container, resource) && isOpen(resource));
  });
}

function trailsSpec(pod: Pod, container: Container): boolean {
  const status = containerStatus(pod, container.name);
  if (!status?.resources || !status.state?.running) return false;
  const [running, wanted] = [currentResources(pod, container).requests, container.resources?.requests];
  // The usual case, and every plan asks it of every pod.
  if (running?.cpu === wanted?.cpu && running?.memory === wanted?.memory) return false;
  const [applied, asked] = [amountsOf(running), amountsOf(wanted)];
  const shares = (millicores = 0): number => Math.max(millicores, LEAST_CPU_SHARES);
  return applied.memory !== asked.memory || shares(applied.cpu) !== shares(asked.cpu);
}
