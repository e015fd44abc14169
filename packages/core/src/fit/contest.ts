// The scheduler knows of no booking, and puts each replacement wherever it fits at that moment.
import { keyOf, type Pod } from '../api/index.ts';
import { areSiblings, Contestant } from './contestant.ts';
import type { Host } from './host.ts';
import { comesAtOnce } from './pod-kinds.ts';
import type { FitSnapshot } from './snapshot.ts';

/** A replacement that has no node yet. */
export interface Arrival {
  pod: Pod;
  /** The key of the pod that it replaces. */
  replacesKey: string;
  /** That pod frees no room for it, as in a rolling restart. */
  comesFirst?: boolean;
  /** Where it has room booked. */
  nodeName?: string;
}

/** The pods that end, and whose room the arrivals may count on. */
export function goingKeysOf(arrivals: readonly Arrival[], leavingKeys: readonly string[]): string[] {
  return [
    ...leavingKeys,
    ...arrivals.flatMap(({ comesFirst, replacesKey }) => (comesFirst ? [] : replacesKey)),
  ];
}

/** For each pod, nodes that it will not get, though it would fit them later. */
type Missed = ReadonlyMap<Pod, readonly Host[]>;

/**
 * An arrival that could leave the newcomer without a node, or be left without one by it, in some order of
 * scheduling. It errs towards naming one. `leavingKeys` are of further pods whose room the arrivals may await.
 */
export function contenderOf(
  snapshot: FitSnapshot,
  newcomer: Arrival,
  arrivals: readonly Arrival[],
  leavingKeys: readonly string[] = [],
): Arrival | undefined {
  // A replacement that is itself evicted makes way for its own.
  const others = arrivals.filter(({ pod }) => keyOf(pod) !== newcomer.replacesKey);
  if (others.length === 0) return undefined;
  const all = [newcomer, ...others];
  const goingKeys = goingKeysOf(all, leavingKeys);
  const hostsOf = (keys: string[]): Host[] =>
    keys.flatMap((key) => snapshot.hosts.get(snapshot.nodeNameOf(key) ?? '') ?? []);
  return snapshot.trial(() => {
    for (const { pod, replacesKey } of all) {
      snapshot.release(keyOf(pod));
      // It may have got a node since it was last seen.
      if (keyOf(pod) !== replacesKey) snapshot.removePod(keyOf(pod));
    }
    const [vacated] = hostsOf([newcomer.replacesKey]);
    const onceAllHaveGone = (missed: Missed): Arrival | undefined =>
      snapshot.trial(() => {
        for (const key of goingKeys) snapshot.removePod(key);
        const contestants = contestantsOf(snapshot, all);
        for (const each of contestants) each.ruleOut(missed.get(each.pod) ?? []);
        const contender = contenderOfFirst(contestants, vacated);
        return others.find(({ pod }) => pod === contender?.pod);
      });
    // Most cases are settled without the cost of the second question.
    return onceAllHaveGone(new Map()) && onceAllHaveGone(missedAmong(snapshot, all, hostsOf(goingKeys)));
  });
}

function contestantsOf(snapshot: FitSnapshot, arrivals: readonly Arrival[]): Contestant[] {
  return arrivals.map(({ pod, nodeName = '' }) => {
    const isSpread =
      pod.spec.topologySpreadConstraints && arrivals.some((other) => areSiblings(other.pod, pod));
    return new Contestant(snapshot, pod, isSpread ? snapshot.hosts.get(nodeName) : undefined);
  });
}

function contenderOfFirst(all: readonly Contestant[], vacated: Host | undefined): Contestant | undefined {
  const [first, ...rest] = all;
  if (!first) return undefined;
  const isEndangered = (victim: Contestant): boolean => {
    const ousters = victim.oustersAmong(all);
    // The freed room may let a third one in.
    return ousters.has(first) || (ousters.size > 0 && vacated !== undefined && victim.mayComeTo(vacated));
  };
  const [threat] = first.oustersAmong(all);
  return threat ?? rest.find(isEndangered);
}

/** A pod that comes at once, and is sure of a node now, takes no room that is still to be freed. */
function missedAmong(snapshot: FitSnapshot, arrivals: readonly Arrival[], toBeFreed: Host[]): Missed {
  const all = contestantsOf(snapshot, arrivals);
  const isSureOfNode = (each: Contestant): boolean =>
    comesAtOnce(each.pod) && !each.hosts().next().done && each.oustersAmong(all).size === 0;
  return new Map(
    all.filter(isSureOfNode).map((each) => [each.pod, toBeFreed.filter((host) => !each.mayComeTo(host))]),
  );
}
