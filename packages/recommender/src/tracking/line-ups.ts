import { controllerOf, isFinished, managedContainers } from '@snug/core/api';
import type { FeatureGates, OwnerReference } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import type { Subject } from './subject.ts';

// Longer than a Job waits before it tries again.
const REMADE_WITHIN_MS = 10 * MINUTE_MS;

/** The containers of one controller's pods, where the workload's template lacks some of them. */
export interface LineUp {
  names: readonly string[];
  controller: OwnerReference;
  /** Since when no pod has had them. */
  goneSinceMs?: number;
}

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
  for (const { goneSinceMs = nowMs, ...lineUp } of subject.lineUps) {
    if (nowMs - goneSinceMs < REMADE_WITHIN_MS && wantsPods(lineUp.controller))
      lineUps.set(keyOf(lineUp), { ...lineUp, goneSinceMs });
  }
  for (const { pod } of subject.pods.values()) {
    const names = isFinished(pod) ? [] : managedContainers(pod.spec, vpa, gates).map(({ name }) => name);
    if (names.every((name) => templated.some((container) => container.name === name))) continue;
    const controller = controllerOf(pod);
    if (controller) lineUps.set(keyOf({ names, controller }), { names, controller });
  }
  if (lineUps.size + subject.lineUps.length > 0)
    subject.lineUps = [...lineUps.keys()].sort().flatMap((key) => lineUps.get(key) ?? []);
}

function keyOf({ names, controller }: LineUp): string {
  return `${names.join()} ${controller.uid}`;
}
