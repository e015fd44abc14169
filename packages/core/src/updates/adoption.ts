// What a newly started updater takes over from the one before it.
import { controllerOf, isLive, isReady, parseTime, wasEvicted, type Pod } from '../api/index.ts';
import { replacementOf } from '../fit/index.ts';
import { observedContainers, sizePod } from '../sizing/index.ts';
import type { InFlight } from './in-flight.ts';
import { isSurplus } from './ordinals.ts';
import { createdMs, runsToCompletion, uidOf } from './pod-state.ts';
import type { UpdateSettings } from './settings.ts';
import { groupKeyOf } from './siblings.ts';
import type { UpdateSnapshot } from './snapshot.ts';

const KINDS_THAT_WAIT: readonly (string | undefined)[] = ['StatefulSet', 'DaemonSet'];

/** Every young, sized pod that is not Ready yet is taken to replace one that was evicted. */
export function adoptReplacements(pods: readonly Pod[], settings: UpdateSettings, nowMs: number): InFlight[] {
  return pods
    .filter((pod) => isLive(pod) && !isReady(pod) && observedContainers(pod) !== undefined)
    .filter((pod) => !runsToCompletion(pod) && nowMs < createdMs(pod) + settings.replacementTimeoutMs)
    .map((pod) => ({
      ...adoptedFor(pod),
      podUid: `before-${uidOf(pod)}`,
      atMs: createdMs(pod),
      knownUids: new Set(),
      replacementUid: uidOf(pod),
    }));
}

/** The evicted pods that must end before their replacement is made. */
export function adoptEvictions(
  { vpa, pods, target, ownersOf, sizingContextOf }: UpdateSnapshot,
  { gates, replacementTimeoutMs }: UpdateSettings,
  nowMs: number,
): InFlight[] {
  const isAwaited = (pod: Pod): boolean =>
    nowMs < (parseTime(pod.metadata.deletionTimestamp) ?? -Infinity) + replacementTimeoutMs &&
    KINDS_THAT_WAIT.includes(controllerOf(pod)?.kind) &&
    !isSurplus(pod, ownersOf?.(pod)[0]) &&
    wasEvicted(pod);
  return pods.filter(isAwaited).map((pod) => {
    const { spec } = sizePod(pod, vpa, sizingContextOf?.(pod) ?? { gates }, { kind: 'replacement' });
    return {
      ...adoptedFor(pod),
      podUid: uidOf(pod),
      atMs: nowMs,
      knownUids: new Set(pods.map(uidOf)),
      replicas: target?.replicas,
      planned: replacementOf({ ...pod, spec }, {}, ownersOf?.(pod)[0]?.template),
      isAdopted: true,
    };
  });
}

function adoptedFor(pod: Pod): Pick<InFlight, 'kind' | 'podName' | 'groupKey' | 'changes'> {
  return { kind: 'evict', podName: pod.metadata.name, groupKey: groupKeyOf(pod), changes: [] };
}
