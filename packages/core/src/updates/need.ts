import {
  formatTime,
  isReady,
  parseTime,
  resourceNamed,
  isUnschedulable,
  type Pod,
  type Vpa,
} from '../api/index.ts';
import type { DUE_REASONS } from '../reasons/updater.ts';
import { lateInjectionIn, readSizingRecord, type ContainerSizing, type PodSizing } from '../sizing/index.ts';
import { amountOf, RESOURCES, SECOND_MS } from '../units/index.ts';
import { hasCappedRequest } from './caps.ts';
import { changesOf, describeChanges, lowersRequest, raisesRequest, startingChangesOf } from './changes.ts';
import { countsUntilMs, lastOomKill } from './pod-state.ts';
import type { Situation } from './snapshot.ts';
import type { Change, Obstacle } from './verdict.ts';

export interface Due {
  isDue: true;
  reason: keyof typeof DUE_REASONS;
  changes: Change[];
  urgency: number;
}

export type Need = Due | (Obstacle & { isDue: false; changes: Change[] });

/** Whether the pod should change, leaving aside whether it may. `ignored` containers do not count. */
export function needOf(pod: Pod, sizing: PodSizing, situation: Situation, ignored?: readonly string[]): Need {
  const { settings, nowMs, snapshot } = situation;
  const isLate = lateInjectionIn(pod);
  const counted = sizing.containers.filter(
    ({ name, list }) => !isLate(name, list) && !ignored?.includes(name),
  );
  const changes = changesOf(counted);
  if (changes.length === 0) {
    const message = hasCappedRequest(counted)
      ? 'The requests are as near the target as a cap allows.'
      : 'The requests are at the target.';
    return { isDue: false, reason: 'UpToDate', message, changes };
  }
  const notDue = (reason: Obstacle['reason'], why: string, untilMs?: number): Need => {
    return { isDue: false, reason, message: `${why} (${describeChanges(changes)}).`, untilMs, changes };
  };

  const difference = relativeDifference(counted);
  const reason = pressingReason(pod, counted, situation);
  if (!reason) {
    if (difference === 0 || difference < settings.updateThreshold) {
      return notDue('UpToDate', `The requests are within ${percent(settings.updateThreshold)} of the target`);
    }
    const startedMs = parseTime(pod.status?.startTime);
    const dueMs =
      startedMs === undefined ? undefined : startedMs + settings.lifetimeThresholdMs / settings.timeScale;
    if (dueMs === undefined || nowMs < dueMs) {
      const orAge = dueMs === undefined ? '' : `, or until ${formatTime(dueMs)}`;
      const why = `The requests lie within the recommendation's bounds, so the change waits until those narrow${orAge}`;
      return notDue('WithinBounds', why, dueMs);
    }
  }
  if (reason !== 'Unschedulable' && !meetsEvictionRequirements(snapshot.vpa, counted)) {
    return notDue('EvictionRequirementsUnmet', 'evictionRequirements rule out the change');
  }
  return { isDue: true, reason: reason ?? 'Drifted', changes, urgency: urgencyOf(reason, changes, counted) };
}

/** The pod is down, and will stay so without the change. */
export function isCure(pod: Pod, { reason }: Due): boolean {
  return !isReady(pod) && (reason === 'OutOfMemory' || reason === 'Unschedulable');
}

function pressingReason(
  pod: Pod,
  containers: readonly ContainerSizing[],
  situation: Situation,
): Due['reason'] | undefined {
  if (containers.some((container) => curesOomKill(pod, container, situation))) return 'OutOfMemory';
  if (isUnschedulable(pod) && startingChangesOf(containers).some(lowersRequest)) return 'Unschedulable';
  for (const { current, target, lowerBound, upperBound } of containers) {
    for (const resource of RESOURCES) {
      if (target[resource] === undefined) continue;
      const request = current.requests[resource];
      if (request === undefined) return 'RequestMissing';
      if (request < (lowerBound[resource] ?? 0)) return 'BelowLowerBound';
      if (request > (upperBound[resource] ?? Infinity)) return 'AboveUpperBound';
    }
  }
  return undefined;
}

export function curesOomKill(
  pod: Pod,
  { name, list, index, current, next }: ContainerSizing,
  situation: Situation,
): boolean {
  const { settings, snapshot, nowMs } = situation;
  const kill = lastOomKill(pod, name);
  if (!kill || nowMs >= countsUntilMs(kill)) return false;
  const ownSeconds = settings.gates.PerVPAConfig ? snapshot.vpa.spec.updatePolicy?.evictAfterOOMSeconds : 0;
  if (kill.ranMs >= (ownSeconds ? ownSeconds * SECOND_MS : settings.quickOomMs)) return false;
  // Under a limit, only a higher limit helps.
  if (current.limits.memory === undefined)
    return (next.requests.memory ?? 0) > (current.requests.memory ?? 0);
  if (next.limits.memory !== undefined) return next.limits.memory > current.limits.memory;
  // A limit that came after admission is not foreseen, and would come again.
  const submitted =
    readSizingRecord(pod)?.containers.get(name)?.submitted ?? pod.spec[list]?.[index]?.resources;
  return Boolean(amountOf('memory', submitted?.limits?.memory));
}

/** Summed over resources. Opposite changes in two containers add up instead of cancelling. */
function relativeDifference(containers: readonly ContainerSizing[], only?: 'growth'): number {
  let difference = 0;
  for (const resource of RESOURCES) {
    let requested = 0;
    let moved = 0;
    for (const { current, target } of containers) {
      const wanted = target[resource];
      if (wanted === undefined) continue;
      const request = current.requests[resource] ?? 0;
      requested += request;
      moved += only ? Math.max(0, wanted - request) : Math.abs(wanted - request);
    }
    difference += moved / Math.max(1, requested);
  }
  return difference;
}

/** OOM kills, then Pending pods, then the most starved, then the most wasteful. */
function urgencyOf(
  reason: Due['reason'] | undefined,
  changes: readonly Change[],
  containers: readonly ContainerSizing[],
): number {
  const grows = changes.some(raisesRequest);
  const difference = relativeDifference(containers, grows ? 'growth' : undefined);
  const tier = reason === 'OutOfMemory' ? 4 : reason === 'Unschedulable' ? 3 : grows ? 2 : 1;
  return tier + difference / (1 + difference);
}

function meetsEvictionRequirements(vpa: Vpa, containers: readonly ContainerSizing[]): boolean {
  const requirements = vpa.spec.updatePolicy?.evictionRequirements;
  if (!requirements?.length) return true;
  return containers.some(({ current: { requests }, target }) => {
    if (RESOURCES.some((name) => target[name] !== undefined && requests[name] === undefined)) return true;
    return requirements.every(({ resources, changeRequirement }) =>
      resources.map(resourceNamed).some((resource) => {
        const growth = resource ? (target[resource] ?? Number.NaN) - (requests[resource] ?? 0) : 0;
        return changeRequirement === 'TargetHigherThanRequests' ? growth > 0 : growth < 0;
      }),
    );
  });
}

function percent(fraction: number): string {
  return `${Number((fraction * 100).toPrecision(3))}%`;
}
