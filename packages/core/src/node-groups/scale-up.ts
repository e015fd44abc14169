import { keyOf, type Pod } from '../api/index.ts';
import { describeRefusal, FitCheck, pinnedNodeName, refusalOnNewNode } from '../fit/index.ts';
import type { FitSnapshot, Host, NodeTemplate } from '../fit/index.ts';
import { clusterTotals, headroomOf } from './cluster-limits.ts';
import type { Batch } from './demand.ts';
import { chooseExpansion, type Expansion } from './expanders.ts';
import { packNewNodes } from './packing.ts';
import type { GroupState, Situation } from './situation.ts';

export interface Growth {
  group: GroupState;
  toSize: number;
  reason: 'TriggeredScaleUp' | 'GroupBelowMinimum';
  pods: Pod[];
}

export interface ScaleUpPlan {
  growths: Growth[];
  /** Batches that no group takes. */
  leftOver: Batch[];
  /** Each group's limit, for those that can add no more. */
  limits: Map<string, string>;
}

interface Option extends Expansion {
  group: GroupState;
  template: NodeTemplate;
  limit: string;
}

const MOST_GROUPS_DESCRIBED = 5;

/** Grows the best group, then the best for the pods left, and so on. The new nodes stay in the snapshot. */
export function planScaleUp(situation: Situation, batches: Batch[]): ScaleUpPlan {
  const { snapshot, settings } = situation;
  const plan: ScaleUpPlan = { growths: [], leftOver: batches, limits: new Map() };
  let candidates = situation.groups;
  while (plan.leftOver.length > 0) {
    const options = candidates.flatMap((group) => optionOf(situation, group, plan) ?? []);
    const best = chooseExpansion(options, settings.expanders, situation);
    if (!best) break;
    const { group, template, nodes, limit } = best;
    const { placements, leftOver } = packNewNodes(snapshot, plan.leftOver, template, nodes);
    const pods = placements.map(({ pod }) => pod);
    plan.growths.push({ group, toSize: group.targetSize + nodes, reason: 'TriggeredScaleUp', pods });
    plan.leftOver = leftOver;
    plan.limits.set(group.id, limit);
    candidates = options.filter((option) => option !== best).map((option) => option.group);
  }
  if (settings.enforceMinSize) growToMinimums(situation, plan.growths);
  return plan;
}

function optionOf(
  { snapshot, settings }: Situation,
  group: GroupState,
  plan: ScaleUpPlan,
): Option | undefined {
  const { nodes, limit, template } = headroomOf(group, clusterTotals(snapshot), settings);
  if (nodes === 0 || !template) {
    plan.limits.set(group.id, limit);
    return undefined;
  }
  return snapshot.trial(() => {
    const { hosts, placements } = packNewNodes(snapshot, plan.leftOver, template, nodes);
    if (hosts.length === 0) return undefined;
    const waste = idleFraction(hosts, 'cpu') + idleFraction(hosts, 'memory');
    return { groupId: group.id, group, template, limit, nodes: hosts.length, pods: placements.length, waste };
  });
}

function idleFraction(hosts: Host[], resource: 'cpu' | 'memory'): number {
  const requested = hosts.reduce((sum, { load }) => sum + load.requested[resource], 0);
  return 1 - requested / (hosts.reduce((sum, { allocatable }) => sum + allocatable[resource], 0) || 1);
}

function growToMinimums({ groups, snapshot, settings }: Situation, growths: Growth[]): void {
  for (const group of groups) {
    if (group.targetSize >= group.minSize || growths.some((growth) => growth.group === group)) continue;
    const { nodes, template } = headroomOf(group, clusterTotals(snapshot), settings);
    const added = Math.min(nodes, group.minSize - group.targetSize);
    if (!template || added === 0) continue;
    for (let index = 0; index < added; index++) snapshot.imagineNode(template, `new:${group.id}:${index}`);
    growths.push({ group, toSize: group.targetSize + added, reason: 'GroupBelowMinimum', pods: [] });
  }
}

/** Names, for each group, the filter that fails on a fresh node, or else the limit that stops the group. */
export function explainLeftOver(
  snapshot: FitSnapshot,
  { sample }: Batch,
  groups: readonly GroupState[],
  limits: ReadonlyMap<string, string>,
): string {
  return snapshot.without(keyOf(sample), () => {
    const { doubt } = new FitCheck(snapshot, sample);
    if (doubt) return `Snug cannot tell where it fits: ${doubt}`;
    const pinned = pinnedNodeName(sample.spec);
    if (pinned) return `it can only run on node ${pinned}`;
    const findings = groups.map(({ id, template }) => {
      const refusal = template && refusalOnNewNode(snapshot, sample, template);
      const obstacle = refusal ? describeRefusal(refusal) : limits.get(id);
      // The groups that the pod could be meant for come first.
      const distance = refusal ? 1 + Number(['NodeSelector', 'NodeAffinity'].includes(refusal.filter)) : 0;
      return { distance, text: `group ${id}: ${obstacle ?? 'waits for the nodes now on order'}` };
    });
    const texts = findings.sort((a, b) => a.distance - b.distance).map(({ text }) => text);
    const unnamed = texts.splice(MOST_GROUPS_DESCRIBED).length;
    return [...texts, ...(unnamed ? [`and ${unnamed} more`] : [])].join('; ') || 'there is no node group';
  });
}
