import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { availableAtMs, containerStatus, isReady, parseTime } from '../api/index.ts';
import type { Pod } from '../api/index.ts';
import { MINUTE_MS } from '../units/index.ts';
import type { Situation } from './snapshot.ts';

// A container that has run this long since its last OOM kill no longer needs a cure.
const OOM_MEMORY_MS = 10 * MINUTE_MS;

export interface OomKill {
  atMs: number;
  ranMs: number;
  /** The container has not run since. */
  isDown: boolean;
}

export function uidOf(pod: Pod): string {
  return pod.metadata.uid ?? pod.metadata.name;
}

export function createdMs(pod: Pod): number {
  return parseTime(pod.metadata.creationTimestamp) ?? 0;
}

export function newestCreationMs(pods: readonly Pod[]): number {
  return pods.reduce((latestMs, pod) => Math.max(latestMs, createdMs(pod)), 0);
}

/** Ready, and for the workload's `minReadySeconds`: a pod that keeps crashing is Ready now and then. */
export function isAvailable(pod: Pod, { snapshot, nowMs }: Situation): boolean {
  const seconds = snapshot.target?.minReadySeconds;
  return isReady(pod) && (!seconds || availableAtMs(pod, seconds) <= nowMs);
}

/** Judged by the pod, so that a batch controller of any kind counts. */
export function runsToCompletion(pod: Pod): boolean {
  return pod.spec.restartPolicy === 'Never' || pod.spec.restartPolicy === 'OnFailure';
}

/** A restart would lose what it has done so far. Without a node, it has done nothing. */
export function hasWorkToLose(pod: Pod): boolean {
  return runsToCompletion(pod) && Boolean(pod.spec.nodeName);
}

export function lastOomKill(pod: Pod, containerName: string): OomKill | undefined {
  const status = containerStatus(pod, containerName);
  const ending = status?.state?.terminated ?? status?.lastState?.terminated;
  const atMs = parseTime(ending?.finishedAt);
  if (ending?.reason !== 'OOMKilled' || atMs === undefined) return undefined;
  return { atMs, ranMs: atMs - (parseTime(ending.startedAt) ?? atMs), isDown: !status?.state?.running };
}

/** Until when the kill calls for a cure. */
export function countsUntilMs({ atMs, isDown }: OomKill): number {
  return isDown ? Infinity : atMs + OOM_MEMORY_MS;
}

/** Nobody has resized it. */
export function isAsCreated({ metadata: { generation = 1, annotations } }: Pod): boolean {
  return generation <= 1 && !annotations?.[UPDATER_ANNOTATIONS.inPlaceUpdated.key];
}
