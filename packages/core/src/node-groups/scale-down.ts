import { NODES_ANNOTATIONS } from '../annotations/index.ts';
import { isTerminating, keyOf, type Pod, type PodDisruptionBudget } from '../api/index.ts';
import { findPlace, isDaemonPod, isMirrorPod, type Host } from '../fit/index.ts';
import type { NodesReason } from '../reasons/index.ts';
import { addToTotals, clusterTotals, type Totals } from './cluster-limits.ts';
import { inBatches, isExpendable, largestFirst } from './demand.ts';
import { annotationSays, budgetsOf, fateOf, slowExitOf, type SpentDisruptions } from './drain-rules.ts';
import { leavingNodes, stayingMembers, type Member } from './group.ts';
import { isInService, REMOVAL_TAINT } from './node-state.ts';
import { pack } from './packing.ts';
import { optionsOf } from './settings.ts';
import type { GroupState, Situation } from './situation.ts';
import { utilisationOf } from './utilisation.ts';

interface Finding {
  reason: NodesReason;
  message: string;
}

export interface NodeVerdict extends Finding {
  host: Host;
  group: GroupState;
  /** For an unneeded node: whether it holds more than daemons. */
  needsDrain?: boolean;
}

interface Candidate {
  host: Host;
  group: GroupState;
  fraction: number;
}

/** Judges every node of every group, counting the moves planned for the nodes before it. Run it in a trial. */
export class ScaleDownPlanner {
  private readonly spent = new Map<PodDisruptionBudget, number>();
  private readonly spareNodes = new Map<GroupState, number>();
  /** Nodes that the plan counts on, with the pod that each is to take. */
  private readonly receivers = new Map<string, string>();
  private readonly successors = new Map<Pod, Pod>();
  private readonly totals: Totals;
  private destinations: Host[] = [];

  constructor(
    private readonly situation: Situation,
    /** Nodes kept for a pending or ordered pod, with that pod's key. */
    private readonly reserved: ReadonlyMap<string, string>,
    private readonly growing: ReadonlySet<GroupState>,
  ) {
    this.totals = clusterTotals(situation.snapshot);
    for (const name of leavingNodes(situation.groups)) {
      const host = situation.snapshot.hosts.get(name);
      if (host && !situation.removals.has(name)) addToTotals(this.totals, host, -1);
    }
  }

  plan(): NodeVerdict[] {
    const { snapshot, groups, removals, unneededSinceMs, settings } = this.situation;
    const verdicts: NodeVerdict[] = [];
    const candidates: Candidate[] = [];
    for (const group of groups) {
      const members = stayingMembers(group).filter(({ nodeName }) => !removals.has(nodeName));
      this.spareNodes.set(group, Math.min(members.length, group.targetSize) - group.minSize);
      for (const member of members) {
        const host = snapshot.hosts.get(member.nodeName);
        if (!host) continue;
        const finding = this.reasonToKeep(host, member, group);
        if (finding) verdicts.push({ host, group, ...finding });
        else candidates.push({ host, group, fraction: utilisationOf(host, settings).fraction });
      }
    }
    // Those unneeded the longest go first, so that the choice does not flip and restart their clocks.
    const since = ({ host }: Candidate): number => unneededSinceMs.get(host.name) ?? Number.MAX_VALUE;
    const tenants = ({ host }: Candidate): number => host.load.tenants.size - host.load.daemons.length;
    candidates.sort(
      (a, b) =>
        since(a) - since(b) || Math.sign(tenants(a)) - Math.sign(tenants(b)) || a.fraction - b.fraction,
    );
    this.chooseDestinations(candidates);
    this.sizeSuccessors(candidates);
    this.finishRemovals();
    for (const { host, group } of candidates)
      verdicts.push({ host, group, ...this.tryRemoving(host, group) });
    return verdicts;
  }

  private reasonToKeep(host: Host, { keptBecause }: Member, group: GroupState): Finding | undefined {
    const { settings, failedRemovals } = this.situation;
    const protection = protectionOf(host, this.situation) ?? keptBecause;
    if (protection) return { reason: 'NodeProtected', message: protection };
    const failure = failedRemovals.get(host.name);
    if (failure) return { reason: 'ScaleDownFailed', message: failure };
    const nominee = host.load.nominees.find(({ pod, isDaemon }) => !isDaemon && !isExpendable(pod, settings));
    const podKey = this.reserved.get(host.name) ?? (nominee && keyOf(nominee.pod));
    if (podKey) return { reason: 'NodeReserved', message: `it is kept for pod ${podKey}` };
    const { resource, fraction, isGpu } = utilisationOf(host, settings);
    const options = optionsOf(group, settings);
    const threshold = isGpu ? options.gpuUtilisationThreshold : options.utilisationThreshold;
    if (fraction > threshold && isInService(host.node, settings)) {
      return {
        reason: 'NodeBusy',
        message: `over ${Math.round(threshold * 100)}% of its ${resource} is requested`,
      };
    }
    // Nodes that fail to start keep their group growing, and would pile up.
    return this.growing.has(group) && isInService(host.node, settings)
      ? { reason: 'NodeStarting', message: 'its group is growing' }
      : undefined;
  }

  /** Nodes that stay anyway come first, then the candidates least likely to go. */
  private chooseDestinations(candidates: Candidate[]): void {
    const { snapshot, removals } = this.situation;
    const doubtful = new Set(candidates.map(({ host }) => host).reverse());
    const staying = [...snapshot.hosts.values()].filter(
      (host) => !doubtful.has(host) && !host.isImagined && !removals.has(host.name),
    );
    this.destinations = [...staying, ...doubtful];
  }

  /** Before any node is taken away. A successor cut down to the nodes that are left would order its node again. */
  private sizeSuccessors(candidates: Candidate[]): void {
    for (const { pod } of candidates.flatMap(({ host }) => [...host.load.tenants]))
      if (!isDaemonPod(pod) && !isMirrorPod(pod)) this.successors.set(pod, this.situation.successorOf(pod));
  }

  private finishRemovals(): void {
    for (const name of this.situation.removals.keys()) {
      const host = this.situation.snapshot.hosts.get(name);
      if (!host) continue;
      const staying = podsOn(host).filter((pod) =>
        ['moves', 'blocks'].includes(fateOf(pod, this.situation).kind),
      );
      this.move(host, staying);
      addToTotals(this.totals, host, -1);
    }
  }

  private tryRemoving(host: Host, group: GroupState): Finding & { needsDrain?: boolean } {
    const minimum = this.minimumReached(host, group);
    if (minimum) return { reason: 'NodeAtMinimum', message: minimum };
    const incoming = this.receivers.get(host.name);
    if (incoming)
      return { reason: 'NodeNeeded', message: `it is to take pod ${incoming} from a node that goes` };

    const moving: Pod[] = [];
    const expendable: Pod[] = [];
    let needsDrain = false;
    for (const pod of podsOn(host)) {
      const fate = fateOf(pod, this.situation, this.spent);
      const why = fate.kind === 'blocks' ? fate.why : slowExitOf(pod, this.situation);
      if (why) return { reason: 'NodeBlockedByPod', message: `pod ${keyOf(pod)}: ${why}` };
      if (fate.kind === 'moves') moving.push(pod);
      if (fate.kind === 'ends' && !isTerminating(pod)) expendable.push(pod);
      needsDrain ||= fate.kind === 'moves' || fate.kind === 'ends';
    }
    if (needsDrain && group.drainHold) return { reason: 'ScaleDownFailed', message: group.drainHold };
    const spent = this.spentWith([...moving, ...expendable]);
    // A budget that must recover during the drain does so only if the successors run.
    const awaited = expendable.filter((pod) =>
      budgetsOf(pod, this.situation).some(
        (budget) => (spent.get(budget) ?? 0) > (budget.status?.disruptionsAllowed ?? 0),
      ),
    );
    const obstacle = this.situation.snapshot.trial(
      () => this.move(host, [...moving, ...awaited]),
      (found) => !found,
    );
    if (obstacle) return { reason: 'NodeNeeded', message: obstacle };

    this.destinations = this.destinations.filter((other) => other !== host);
    this.spareNodes.set(group, (this.spareNodes.get(group) ?? 0) - 1);
    addToTotals(this.totals, host, -1);
    for (const [budget, count] of spent) this.spent.set(budget, count);
    const message = needsDrain ? 'its pods fit on other nodes' : 'it runs nothing but daemons';
    return { reason: 'NodeUnneeded', message, needsDrain };
  }

  /** What the plan takes from these pods' budgets, if they go too. */
  private spentWith(pods: Pod[]): SpentDisruptions {
    const spent = new Map<PodDisruptionBudget, number>();
    for (const budget of pods.flatMap((pod) => budgetsOf(pod, this.situation)))
      spent.set(budget, (spent.get(budget) ?? this.spent.get(budget) ?? 0) + 1);
    return spent;
  }

  /** Books the pods elsewhere, or says which one has nowhere to go. */
  private move({ node, name }: Host, pods: Pod[]): string | undefined {
    const { snapshot } = this.situation;
    // Tainted and not removed: while it drains, the scheduler still counts it as a domain to spread over.
    const taints = [...(node.spec?.taints ?? []), { key: REMOVAL_TAINT, effect: 'NoSchedule' }];
    snapshot.setNode({ ...node, spec: { ...node.spec, taints } });
    if (pods.length === 0) return undefined;
    for (const pod of pods) snapshot.removePod(keyOf(pod));
    const batches = inBatches(pods.map((pod) => this.successors.get(pod) ?? this.situation.successorOf(pod)));
    const { placements, leftOver } = pack(
      snapshot,
      batches,
      this.destinations.filter((host) => host.name !== name),
    );
    const homeless = leftOver[0]?.pods[0];
    if (homeless) {
      const fit = findPlace(snapshot, homeless);
      return `pod ${keyOf(homeless)} has nowhere else to go${fit.kind === 'fits' ? '' : `: ${fit.message}`}`;
    }
    for (const { pod, host } of placements) this.receivers.set(host.name, keyOf(pod));
    return undefined;
  }

  private minimumReached({ allocatable }: Host, group: GroupState): string | undefined {
    const { millicoresTotal, memoryBytesTotal } = this.situation.settings;
    if ((this.spareNodes.get(group) ?? 0) < 1) return `group ${group.id} keeps at least ${group.minSize}`;
    if (this.totals.cpu - allocatable.cpu < millicoresTotal.min) return 'the cluster is at --cores-total';
    if (this.totals.memory - allocatable.memory < memoryBytesTotal.min)
      return 'the cluster is at --memory-total';
    return undefined;
  }
}

function podsOn({ load }: Host): Pod[] {
  return largestFirst([...load.tenants].map(({ pod }) => pod));
}

function protectionOf({ node }: Host, { settings }: Situation): string | undefined {
  if (!settings.scaleDownEnabled) return '--scale-down-enabled is false';
  if (annotationSays(node, NODES_ANNOTATIONS.scaleDownDisabled.key))
    return 'it is annotated scale-down-disabled';
  if (!settings.scaleDownUnready && !isInService(node, settings))
    return '--scale-down-unready-enabled is false';
  return undefined;
}
