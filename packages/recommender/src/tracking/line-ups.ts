import { allContainers, controllerOf, isFinished, managedContainers } from '@snug/core/api';
import type { FeatureGates, OwnerReference } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import type { Subject } from './subject.ts';

// A Job waits up to ten minutes before it tries again.
const REMADE_WITHIN_MS = 15 * MINUTE_MS;

/** The containers of one controller's pods, where the workload's template lacks some of them. */
export interface LineUp {
  names: readonly string[];
  /** Not known of pods that went before this process came. */
  controller?: OwnerReference;
  /** Since when no pod has had them. */
  goneSinceMs?: number;
}

const NONE: readonly LineUp[] = [];

/**
 * An older ReplicaSet or Job, or a StatefulSet below its partition, makes pods that the template no longer
 * describes. Between one such pod and the next there may be none, and the next still needs its figures.
 */
export function refreshLineUps(
  subject: Subject,
  gates: FeatureGates,
  wantsPods: (controller: OwnerReference) => boolean,
  nowMs: number,
): void {
  const { vpa, workload } = subject;
  const templated = workload?.template ? managedContainers(workload.template.spec, vpa, gates) : [];
  const lineUps = new Map<string, LineUp>();
  for (const { goneSinceMs = nowMs, ...lineUp } of subject.lineUps ?? leftInStatus(subject)) {
    if (nowMs - goneSinceMs < REMADE_WITHIN_MS && (!lineUp.controller || wantsPods(lineUp.controller)))
      lineUps.set(keyOf(lineUp), { ...lineUp, goneSinceMs });
  }
  for (const { pod } of subject.pods.values()) {
    const names = isFinished(pod) ? [] : managedContainers(pod.spec, vpa, gates).map(({ name }) => name);
    if (names.every((name) => templated.some((container) => container.name === name))) continue;
    const lineUp = { names, controller: controllerOf(pod) };
    lineUps.set(keyOf(lineUp), lineUp);
  }
  subject.lineUps =
    lineUps.size > 0 ? [...lineUps.keys()].sort().flatMap((key) => lineUps.get(key) ?? []) : NONE;
}

/** What the process before was still keeping. Upstream's status names no target, and keeps containers that are long gone. */
function leftInStatus(subject: Subject): readonly LineUp[] {
  const { status } = subject.vpa;
  const template = subject.workload?.template;
  if (!template || !subject.trustsStatus || status?.targetName === undefined) return NONE;
  const published = (status.recommendation?.containerRecommendations ?? []).map((each) => each.containerName);
  const left = published.filter(
    (name) => !allContainers(template).some((container) => container.name === name) && !subject.runs(name),
  );
  return left.length > 0 ? [{ names: [...subject.containerNames, ...left] }] : NONE;
}

function keyOf({ names, controller }: LineUp): string {
  return `${names.join()} ${controller?.uid}`;
}
