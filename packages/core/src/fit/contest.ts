// The scheduler knows of no booking, and puts each replacement wherever it fits at that moment.
import { controllerOf, keyOf, type Pod } from '../api/index.ts';
import { FitCheck } from './fit-check.ts';
import type { Host } from './host.ts';
import { isAdmitted, oustersOf, type Contestant } from './ousters.ts';
import type { FitSnapshot } from './snapshot.ts';

// These make a new pod without waiting for the old one to end.
const PROMPT_KINDS: readonly (string | undefined)[] = ['ReplicaSet', 'ReplicationController'];

/** A replacement that has no node yet. */
export interface Arrival {
  pod: Pod;
  /** The key of the pod that it replaces. */
  replacesKey: string;
  /** That pod frees no room for it, as in a rolling restart. */
  comesFirst?: boolean;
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
  const goingKeys = [...leavingKeys, ...all.flatMap((each) => (each.comesFirst ? [] : each.replacesKey))];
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
        const enter = ({ pod }: Arrival): Contestant => contestantOf(snapshot, pod, missed.get(pod));
        const contender = contenderAmong(enter(newcomer), others.map(enter), vacated);
        return others.find(({ pod }) => pod === contender?.check.pod);
      });
    // Most cases are settled without the cost of the second question.
    return onceAllHaveGone(new Map()) && onceAllHaveGone(missedAmong(snapshot, all, hostsOf(goingKeys)));
  });
}

function contestantOf(snapshot: FitSnapshot, pod: Pod, missed: readonly Host[] = []): Contestant {
  return {
    check: new FitCheck(snapshot, pod),
    admitted: new Map(missed.map((host) => [host, false])),
    labels: snapshot.index.namespaceLabels,
  };
}

function contenderAmong(
  own: Contestant,
  rest: Contestant[],
  vacated: Host | undefined,
): Contestant | undefined {
  const all = [own, ...rest];
  const isEndangered = (victim: Contestant): boolean => {
    const ousters = oustersOf(victim, all);
    // The freed room may let a third one in.
    return ousters.has(own) || (ousters.size > 0 && vacated !== undefined && isAdmitted(victim, vacated));
  };
  const [threat] = oustersOf(own, all);
  return threat ?? rest.find(isEndangered);
}

/** A pod that comes at once, and is sure of a node now, takes no room that is still to be freed. */
function missedAmong(snapshot: FitSnapshot, arrivals: readonly Arrival[], toBeFreed: Host[]): Missed {
  const all = arrivals.map(({ pod }) => contestantOf(snapshot, pod));
  const isSureOfNode = (each: Contestant): boolean =>
    PROMPT_KINDS.includes(controllerOf(each.check.pod)?.kind) &&
    [...each.check.candidates()].some((host) => each.check.admits(host)) &&
    oustersOf(each, all).size === 0;
  return new Map(
    all
      .filter(isSureOfNode)
      .map((each) => [each.check.pod, toBeFreed.filter((host) => !isAdmitted(each, host))]),
  );
}
