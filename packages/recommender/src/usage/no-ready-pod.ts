// Pods that all hang use next to nothing. Sized by that, the release that mends them would be starved.
import { podCondition, type Pod } from '@snug/core/api';
import type { UsageSample } from '@snug/core/estimation';
import { MINUTE_MS, SECOND_MS, type Resource } from '@snug/core/units';
import { holdAtTargets, lasting, tellingSilenceMs } from '../history/interruption.ts';
import type { Subject } from '../tracking/subject.ts';
import { isLongRunning } from './start-up.ts';

const LONGEST_START_MS = 15 * MINUTE_MS;
// Usage near the target still counts, since too little CPU may be why no pod gets Ready.
const TELLING_SHARE = 0.5;

export interface Service {
  /** When a pod was last seen Ready. */
  lastSeenMs: number;
  checkedMs: number;
}

/** Call for each measured pod. A restarted process goes by the last sample in the history. */
export function noteService(subject: Subject, pod: Pod, nowMs: number): void {
  // A search of all pods for each of thousands would take seconds.
  if (subject.service && nowMs - subject.service.checkedMs < SECOND_MS && !serves(pod)) return;
  const isServing = serves(pod) || [...subject.pods.values()].some((other) => serves(other.pod));
  const lastSeenMs = isServing ? nowMs : (subject.service?.lastSeenMs ?? lastSampleMs(subject) ?? nowMs);
  // What counted of the hung pods' usage has hidden the silence in which the rest faded.
  const downMs = nowMs - (subject.service?.lastSeenMs ?? nowMs);
  if (isServing && downMs >= tellingSilenceMs(subject.model))
    subject.interruption = lasting(subject.interruption, nowMs) ?? holdAtTargets(subject, nowMs);
  subject.service = { lastSeenMs, checkedMs: nowMs };
}

export function isOutOfService({ service, model }: Subject): boolean {
  const downMs = service ? service.checkedMs - service.lastSeenMs : 0;
  return downMs * model.settings.timeScale >= LONGEST_START_MS;
}

/** The sample without what tells only of the outage. Undefined if that is all of it. */
export function withoutIdleness(
  subject: Subject,
  container: string,
  sample: UsageSample,
): UsageSample | undefined {
  if (!isOutOfService(subject)) return sample;
  const estimate = subject.estimates.find(({ containerName }) => containerName === container);
  const hasHistory = (resource: Resource): boolean =>
    subject.model.containers.get(container)?.usage[resource].isEmpty === false;
  const telling = (resource: Resource): number | undefined => {
    // Just after a start, there is a history but no estimate yet.
    const target = estimate?.[resource]?.target ?? (hasHistory(resource) ? Infinity : 0);
    return (sample[resource] ?? 0) >= target * TELLING_SHARE ? sample[resource] : undefined;
  };
  const [cpu, memory] = [telling('cpu'), telling('memory')];
  return cpu === undefined && memory === undefined ? undefined : { ...sample, cpu, memory };
}

/** A pod that runs to completion does its work whether or not it is Ready. */
function serves(pod: Pod): boolean {
  const isReady = podCondition(pod, 'Ready')?.status !== 'False';
  return pod.status?.phase === 'Running' && (isReady || !isLongRunning(pod));
}

function lastSampleMs({ model }: Subject): number | undefined {
  const times = [...model.containers.values()].flatMap(({ usage }) => usage.lastSampleMs ?? []);
  return times.length > 0 ? Math.max(...times) : undefined;
}
