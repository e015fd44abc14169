import { keyOf, type Vpa } from '@snug/core/api';
import { targetKey } from '@snug/kube';
import type { UpdateSources } from '@snug/kube/snapshot';
import type { Reconciler } from '../reconciler.ts';
import type { WakeUps } from './wake-ups.ts';

/** Turns each change in the caches into a look at the VPAs that it concerns, and at no other. */
export function followChanges(sources: UpdateSources, reconciler: Reconciler, wakeUps: WakeUps): void {
  const { targets } = sources;
  targets.vpas.onChange((after, before) => {
    // What is awaited of one workload says nothing of another's pods.
    if (before && (!after || targetKey(after) !== targetKey(before))) reconciler.forget(keyOf(before));
    if (after && before && inputsOf(after) === inputsOf(before)) return wakeUps.glance(keyOf(after));
    if (after) wakeUps.wake(keyOf(after));
    if (after?.metadata.generation === before?.metadata.generation) return;
    for (const vpa of [after, before])
      for (const rival of vpa ? targets.rivalsOf(vpa) : []) wakeUps.wake(keyOf(rival));
  });
  targets.onTouched((key, cause) => {
    if (cause !== 'vpa' && !reconciler.isIdle(key)) wakeUps.wake(key);
  });
  sources.fit.onRoom(() => wakeUps.announce('room'));
  sources.budgets.onChange((after, before) =>
    wakeUps.announce('budget', (after ?? before)?.metadata.namespace),
  );
  sources.sizing.onChange((namespace, isQuotaUsage) => {
    if (isQuotaUsage) return wakeUps.announce('quota', namespace);
    const active = (): string[] =>
      targets
        .vpasIn(namespace)
        .map(keyOf)
        .filter((key) => !reconciler.isIdle(key));
    wakeUps.wakeGroup(`in ${namespace}`, active);
  });
}

/** All that a plan reads of a VPA. Conditions, our own above all, are no part of it. */
function inputsOf({ metadata, status }: Vpa): string {
  return JSON.stringify([
    metadata.generation,
    metadata.annotations,
    status?.recommendation,
    status?.nodeGroups,
  ]);
}
