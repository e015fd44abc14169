import { isTerminating, keyOf, type Pod } from '../api/index.ts';
import { isDaemonPod, type Host, type NodeTemplate } from '../fit/index.ts';
import { endDaemonBoosts } from './boosted-daemons.ts';
import { clusterTotals, headroomOf } from './cluster-limits.ts';
import { batchOf, isExpendable, type Batch } from './demand.ts';
import { dueRemovals } from './due-removals.ts';
import { explainUnplaced } from './explain-unplaced.ts';
import { leavingNodes, stayingMembers } from './group.ts';
import { awaitsGpus, isInService, isStarting } from './node-state.ts';
import { packOrders } from './pack-orders.ts';
import { comingNodeName, packPending } from './pack-pending.ts';
import { pack } from './packing.ts';
import { ScaleDownPlanner, type NodeVerdict } from './scale-down.ts';
import { planScaleUp, type Growth } from './scale-up.ts';
import { optionsOf } from './settings.ts';
import type { GroupState, Situation } from './situation.ts';

export interface Plan {
  kind: 'plan';
  growths: Growth[];
  /** Pods that no group can take. Only the first so many batches are explained. */
  unplaced: { pods: Pod[]; message?: string }[];
  /** Templates of the groups that can supply a node, or have one on its way. */
  offers: NodeTemplate[];
  /** Present nodes that an ordered replacement would run on, with the key of its pod. */
  reservations: Map<string, string>;
  verdicts: NodeVerdict[];
  removals: NodeVerdict[];
}

export type Decision = Plan | { kind: 'paused'; reason: 'TooManyUnreadyNodes'; message: string };

const MOST_EXPLAINED = 200;

/** One whole decision. It leaves the snapshot as it found it. */
export function decideScaling(situation: Situation): Decision {
  return situation.snapshot.trial(() => {
    const comingGroups = new Set(
      situation.groups.filter((group) => imagineComingNodes(group, situation) > 0),
    );
    const message = unhealthiness(situation);
    return message
      ? { kind: 'paused', reason: 'TooManyUnreadyNodes', message }
      : plan(situation, comingGroups);
  });
}

function plan(situation: Situation, comingGroups: Set<GroupState>): Plan {
  const { snapshot, groups, settings, removals } = situation;
  const totals = clusterTotals(snapshot);
  const offers = groups
    .filter((group) => comingGroups.has(group) || headroomOf(group, totals, settings).nodes > 0)
    .flatMap(({ template }) => template ?? []);

  const boosted = situation.pending.length + situation.orders.length > 0 ? endDaemonBoosts(situation) : [];
  const hosts = [...snapshot.hosts.values()].filter(({ name }) => !removals.has(name));
  const waiting = packPending(situation, hosts);
  const orders = (areEvicted: boolean): Batch[] =>
    situation.orders
      .filter(({ pod }) => isTerminating(pod) === areEvicted && !isExpendable(pod, settings))
      .map(({ pod, replacement }) => batchOf(replacement, pod));
  const ordered = packOrders(situation, orders(false), hosts);
  const { growths, leftOver, limits, placedAfterAll } = planScaleUp(
    situation,
    [...waiting.leftOver, ...ordered.leftOver],
    hosts,
  );
  // A daemon pod waits for its own node, which is usually just starting.
  const unplaced = leftOver
    .filter(({ sample }) => !isDaemonPod(sample))
    .map((batch, index) => ({
      pods: batch.pods,
      message: index < MOST_EXPLAINED ? explainUnplaced(snapshot, batch, groups, limits) : undefined,
    }));

  const keptFor = (placements: { pod: Pod; host: Host }[]): [string, string][] =>
    placements.filter(({ host }) => !host.isImagined).map(({ pod, host }) => [host.name, keyOf(pod)]);
  // An evicted pod's replacement may be here already, so its order keeps a node but never adds one.
  const evicted = pack(snapshot, orders(true), hosts);
  const reservations = new Map(keptFor([...evicted.placements, ...ordered.placements]));
  const reserved = new Map([...keptFor([...waiting.placements, ...placedAfterAll]), ...reservations]);
  const growing = new Set([...comingGroups, ...growths.map(({ group }) => group)]);
  // A drain moves pods now, so it cannot count on that room.
  for (const pod of boosted) snapshot.setPod(pod);
  const verdicts = new ScaleDownPlanner(situation, reserved, growing).plan();
  const due = dueRemovals(verdicts, situation, growths.length > 0);
  return { kind: 'plan', growths, unplaced, offers, reservations, verdicts, removals: due };
}

/** Puts template copies in for the nodes on order, and in the place of those still starting. */
function imagineComingNodes(group: GroupState, { snapshot, settings, nowMs }: Situation): number {
  const { provisionMs } = optionsOf(group, settings);
  const starting = stayingMembers(group).filter(({ nodeName }) => {
    const host = snapshot.hosts.get(nodeName);
    return (
      host &&
      (isStarting(host.node, settings, provisionMs, nowMs) ||
        awaitsGpus(host, group.template?.node, provisionMs, nowMs))
    );
  });
  for (const { nodeName } of starting) snapshot.removeNode(nodeName);
  const coming = starting.length + group.awaited;
  for (let index = 0; index < coming && group.template; index++) {
    snapshot.imagineNode(group.template, comingNodeName(group, index));
  }
  return coming;
}

/** Nodes that are coming or going are unready for a good reason. */
function unhealthiness({ snapshot, settings, removals, groups, nowMs }: Situation): string | undefined {
  const leaving = leavingNodes(groups);
  const hosts = [...snapshot.hosts.values()].filter(
    ({ isImagined, name, node }) =>
      !isImagined &&
      !removals.has(name) &&
      !leaving.has(name) &&
      !isStarting(node, settings, settings.provisionMs, nowMs),
  );
  const unready = hosts.filter(({ node }) => !isInService(node, settings)).length;
  return unready > settings.okUnreadyCount && unready * 100 > hosts.length * settings.maxUnreadyPercentage
    ? `${unready} of ${hosts.length} nodes are unready`
    : undefined;
}
