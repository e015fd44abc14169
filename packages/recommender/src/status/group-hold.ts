import { lacksRoom, type Node, type NodeGroupRecommendations, type Pod } from '@snug/core/api';
import type { ContainerEstimate, VpaModel } from '@snug/core/estimation';
import { pinnedNodeName } from '@snug/core/fit';
import { amountsOf, HOUR_MS } from '@snug/core/units';
import { lasting, targetsOf } from '../history/interruption.ts';
import { raiseSize, type Sizes } from '../tracking/pod-sizes.ts';
import type { Subject } from '../tracking/subject.ts';

type Groups = NonNullable<NodeGroupRecommendations['groups']>;

// An hour, where confidence counts days. Groups that began with their workload trail it by a sample or two.
const LEAST_LAG = 1 / 24;

/** The sizes below which a node group may not go. */
export function groupHold(
  subject: Subject,
  value: string,
  overall: readonly ContainerEstimate[],
  nowMs: number,
): Sizes {
  const sizes: Sizes = holdWhileBehind(subject, value, overall) ?? new Map();
  for (const [name, held] of lasting(subject.interruption, nowMs)?.groups.get(value) ?? [])
    raiseSize(sizes, name, held);
  return sizes;
}

/**
 * For a group that has seen less than a day and less than its workload, as after a start from Prometheus: its figures
 * at the start, or else what its pods came with, or else the overall ones.
 */
function holdWhileBehind(
  subject: Subject,
  value: string,
  overall: readonly ContainerEstimate[],
): Sizes | undefined {
  const model = subject.nodeGroups?.models.get(value);
  const own = confidenceOf(model);
  const hasEnded = model && subject.nodeGroups?.unheld.has(model);
  const isBehind =
    subject.history === 'missing' || (!hasEnded && confidenceOf(subject.model) - own >= LEAST_LAG);
  if (own >= 1 || !isBehind) return undefined;
  const sizes = targetsOf(overall);
  for (const [name, { cpu, memory }] of (model && subject.nodeGroups?.arrivals.get(model)) ?? [])
    sizes.set(name, { cpu: cpu || sizes.get(name)?.cpu, memory: memory || sizes.get(name)?.memory });
  const group = groupsAtStart(subject).find((each) => each.value === value);
  for (const { containerName, target, uncappedTarget = target } of group?.containerRecommendations ?? [])
    sizes.set(containerName, amountsOf(uncappedTarget));
  return sizes;
}

/** Where a pod lacks room at the held size and none runs, no sample would ever come to end the hold. */
export function endStuckHolds({ nodeGroups, pods }: Subject, nodes: Pick<Map<string, Node>, 'get'>): void {
  if (!nodeGroups) return;
  const groupsWith = (test: (pod: Pod) => boolean): Set<string | undefined> =>
    new Set(
      [...pods.values()]
        .filter(({ pod }) => test(pod))
        .map(({ pod }) => nodes.get(pinnedNodeName(pod.spec) ?? '')?.metadata.labels?.[nodeGroups.label]),
    );
  const stranded = groupsWith(lacksRoom);
  if (stranded.size === 0) return;
  const running = groupsWith(({ status }) => status?.phase === 'Running');
  for (const [value, model] of nodeGroups.models) {
    if (stranded.has(value) && !running.has(value)) nodeGroups.unheld.add(model);
  }
}

/** The figures of groups that still await their first sample after a start. Without them, their pods would get the overall ones. */
export function awaitedGroups(subject: Subject, sampled: Groups, nowMs: number): Groups {
  if (nowMs - subject.startedMs > HOUR_MS) return [];
  return groupsAtStart(subject).filter(({ value }) => !sampled.some((group) => group.value === value));
}

function groupsAtStart({ nodeGroups, nodeGroupsAtStart, trustsStatus }: Subject): Groups {
  const isValid = trustsStatus && nodeGroupsAtStart?.label === nodeGroups?.label;
  return (isValid && nodeGroupsAtStart?.groups) || [];
}

function confidenceOf(model: VpaModel | undefined): number {
  const containers = [...(model?.containers.values() ?? [])];
  return Math.max(0, ...containers.map(({ usage, rules }) => usage.confidence('memory', rules.settings)));
}
