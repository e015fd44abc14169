import { allContainers, isSidecar, managedContainers, type Container, type Pod } from '../api/index.ts';
import { readSizingRecord, type Cap, type PodSizing } from '../sizing/index.ts';
import type { Need } from './need.ts';
import { countsUntilMs, lastOomKill } from './pod-state.ts';
import type { Situation } from './snapshot.ts';

/** A pod whose OOM kills no recommendation can end is not due, but all is not well. A policy that does this is the user's choice. */
export function unlessUncured(pod: Pod, sizing: PodSizing, need: Need, situation: Situation): Need {
  if (need.isDue) return need;
  for (const container of allContainers(pod)) {
    const kill = lastOomKill(pod, container.name);
    if (!kill) continue;
    const untilMs = countsUntilMs(kill);
    const cause = situation.nowMs < untilMs && whyLeftAlone(pod, container, sizing, situation);
    if (!cause) continue;
    const soonestMs = Math.min(untilMs, need.untilMs ?? Infinity);
    return {
      ...need,
      reason: 'OOMNotCured',
      message: `Container ${container.name} of pod ${pod.metadata.name} was OOM-killed, and ${cause}.`,
      untilMs: Number.isFinite(soonestMs) ? soonestMs : undefined,
    };
  }
  return need;
}

function whyLeftAlone(
  pod: Pod,
  container: Container,
  { containers }: PodSizing,
  { snapshot, settings }: Situation,
): string | undefined {
  if (isSidecar(container) && !managedContainers(pod.spec, snapshot.vpa, settings.gates).includes(container))
    return 'a native sidecar is sized only if a container policy names it';
  const sized = containers.find(({ name }) => name === container.name);
  const capFor = (wanted: Cap['reason']): Cap | undefined =>
    sized?.caps.find(({ reason, resource }) => reason === wanted && resource === 'memory');
  const hold = capFor('HeldForHpa');
  if (hold) return `its memory is left to ${hold.by}. Raise it in the workload`;
  const noted = capFor('ContainerLimit') && readSizingRecord(pod)?.containers.get(container.name);
  return noted && !noted.submitted.limits?.memory
    ? 'its memory limit was added after admission, so no resize raises it. Delete the pod, or state the limit in the workload'
    : undefined;
}
