import {
  isFinished,
  isTerminating,
  managedContainers,
  newestOf,
  type FeatureGates,
  type Pod,
  type PodSpec,
} from '@snug/core/api';
import type { Subject } from './subject.ts';

/** Anything that may run before the first status must call this, and not read `containerNames`. */
export function refreshContainerNames(subject: Subject, gates: FeatureGates): readonly string[] {
  return (subject.containerNames = currentContainerNames(subject, gates));
}

/**
 * The containers that the workload has now: its template's, and any that a webhook adds to its pods.
 * Pods that lack one of the template's do not count, so a renamed container never halves the floor during a rollout.
 */
function currentContainerNames(subject: Subject, gates: FeatureGates): readonly string[] {
  const { vpa, model, workload } = subject;
  const namesIn = (spec: PodSpec): string[] => managedContainers(spec, vpa, gates).map(({ name }) => name);
  const templated = workload?.template ? namesIn(workload.template.spec) : [];
  for (const name of templated) model.container(name).wasInTemplate = true;

  const names = new Set(templated);
  let hasCurrentPod = false;
  for (const pod of tellingPods(subject)) {
    const own = namesIn(pod.spec);
    if (isTerminating(pod) || !templated.every((name) => own.includes(name))) continue;
    hasCurrentPod = true;
    for (const name of own) names.add(name);
  }
  if (hasCurrentPod) return [...names];

  // With no pod to look at, whatever was there is presumed to be there still, unless it has left the template.
  const published = subject.trustsStatus ? (vpa.status?.recommendation?.containerRecommendations ?? []) : [];
  const lastKnown = [subject.containerNames, published.map(({ containerName }) => containerName)];
  for (const name of lastKnown.find((list) => list.length > 0) ?? model.containers.keys()) {
    if (templated.length === 0 || !model.containers.get(name)?.wasInTemplate) names.add(name);
  }
  return [...names];
}

/** A finished pod may linger from any earlier template, so only the newest counts, and only while none runs. */
function tellingPods(subject: Subject): Pod[] {
  const pods = Array.from(subject.pods.values(), ({ pod }) => pod);
  const unfinished = pods.filter((pod) => !isFinished(pod));
  if (unfinished.length > 0) return unfinished;
  const newest = newestOf(pods);
  return newest ? [newest] : [];
}
