import { isTerminating, keyOf, type Pod } from '../api/index.ts';
import { FitCheck } from './fit-check.ts';
import type { Host } from './host.ts';
import { comesAtOnce } from './pod-kinds.ts';
import type { FitSnapshot } from './snapshot.ts';

/** It may displace an ordinary pod, and is made while the old pod still holds its room. */
export function mayPreemptEarly(replacement: Pod): boolean {
  return (
    priorityOf(replacement) > 0 && replacement.spec.preemptionPolicy !== 'Never' && comesAtOnce(replacement)
  );
}

/** A pod that the scheduler could preempt for such a replacement, since it does not wait for the old pod to end. */
export function victimOf(snapshot: FitSnapshot, replacement: Pod): Pod | undefined {
  const check = new FitCheck(snapshot, replacement);
  const hosts = [...check.candidates()];
  if (hosts.some((host) => check.admits(host))) return undefined;
  const lowerOn = ({ load }: Host): Pod[] =>
    [...load.tenants]
      .map(({ pod }) => pod)
      .filter((pod) => pod.spec.nodeName && priorityOf(pod) < priorityOf(replacement));
  const fitsWithout = (host: Host, gone: readonly Pod[]): boolean =>
    gone.length > 0 &&
    snapshot.trial(() => {
      for (const pod of gone) snapshot.removePod(keyOf(pod));
      return new FitCheck(snapshot, replacement).admits(host);
    });
  // The scheduler prefers the node whose victims rank lowest.
  if (hosts.some((host) => fitsWithout(host, lowerOn(host).filter(isPlaceholder)))) return undefined;
  for (const host of hosts) {
    const lower = lowerOn(host);
    if (!fitsWithout(host, lower) || fitsWithout(host, lower.filter(isNoLoss))) continue;
    return lower.filter((pod) => !isNoLoss(pod)).sort((a, b) => priorityOf(a) - priorityOf(b))[0];
  }
  return undefined;
}

function priorityOf({ spec }: Pod): number {
  return spec.priority ?? 0;
}

/** A negative priority is how a pod asks to be preempted. */
function isPlaceholder(pod: Pod): boolean {
  return priorityOf(pod) < 0;
}

function isNoLoss(pod: Pod): boolean {
  return isPlaceholder(pod) || isTerminating(pod);
}
