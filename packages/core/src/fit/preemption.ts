import { formatTime, isTerminating, keyOf, type Pod } from '../api/index.ts';
import { FitCheck } from './fit-check.ts';
import { foeTestOf } from './foes.ts';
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
  const old = snapshot.podAt(keyOf(replacement));
  return snapshot.trial(() => {
    // A pod that ends keeps its room, but counts in no spread.
    const deletionTimestamp = formatTime(snapshot.nowMs());
    if (old) snapshot.setPod({ ...old, metadata: { ...old.metadata, deletionTimestamp } });
    const check = new FitCheck(snapshot, replacement);
    const hosts = [...check.candidates()];
    return hosts.some((host) => check.admits(host)) ? undefined : victimOn(hosts, snapshot, replacement);
  });
}

function victimOn(candidates: readonly Host[], snapshot: FitSnapshot, replacement: Pod): Pod | undefined {
  const hosts = candidates.filter(mayOpenTestOf(snapshot, replacement));
  const fitsWithout = (host: Host, isGone: (pod: Pod) => boolean): boolean => {
    const gone = lesserOn(host, replacement).filter(isGone);
    return (
      gone.length > 0 &&
      snapshot.trial(() => {
        for (const pod of gone) snapshot.removePod(keyOf(pod));
        return new FitCheck(snapshot, replacement).admits(host);
      })
    );
  };
  // The scheduler prefers the node whose victims rank lowest.
  if (hosts.some((host) => fitsWithout(host, isPlaceholder))) return undefined;
  const opened = hosts.find((host) => fitsWithout(host, () => true) && !fitsWithout(host, isNoLoss));
  const victims = opened ? lesserOn(opened, replacement).filter((pod) => !isNoLoss(pod)) : [];
  return victims.sort((a, b) => priorityOf(a) - priorityOf(b))[0];
}

/** A trial is costly, and is in vain where more than room is lacking and no lesser pod is the cause. */
function mayOpenTestOf(snapshot: FitSnapshot, replacement: Pod): (host: Host) => boolean {
  const butForRoom = new FitCheck(snapshot, replacement, { cpu: 0, memory: 0 });
  const isFoe = foeTestOf(replacement, snapshot.index.namespaceLabels);
  return (host) => {
    const filter = butForRoom.refusal(host)?.filter;
    if (filter === 'HostPorts' || filter === 'PodAntiAffinity')
      return lesserOn(host, replacement).some(isFoe);
    return filter === undefined || filter === 'PodSlots';
  };
}

/** Bookings have no node in their spec, and are nobody's victim. */
function lesserOn({ load }: Host, replacement: Pod): Pod[] {
  return [...load.tenants]
    .map(({ pod }) => pod)
    .filter((pod) => pod.spec.nodeName && priorityOf(pod) < priorityOf(replacement));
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
