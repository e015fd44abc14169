import {
  allContainers,
  currentResources,
  isFinished,
  modeOf,
  onNode,
  recommendationFor,
  sameConditions,
} from '@snug/core/api';
import type { Condition, ContainerRecommendation, Pod, StringMap, Vpa, VpaStatus } from '@snug/core/api';
import { amountOf, RESOURCES, type Resource } from '@snug/core/units';

/** `now` is unpaced, `soon` shares a budget in order of `weight`, and `routine` waits for the half-hourly refresh. */
export type Urgency =
  | { kind: 'now'; reason: 'Generation' | 'Containers' | 'Condition' | 'BoundCrossed' }
  | { kind: 'soon'; reason: 'Target' | 'Condition' | 'BoundCrossed'; weight: number }
  | { kind: 'routine'; reason: 'Bounds' }
  | { kind: 'never'; reason: 'Unchanged' | 'Overwritten' };

export interface PlacedPod {
  pod: Pod;
  nodeLabels: StringMap | undefined;
}

// These flip for every VPA at once, and nothing acts on them.
const INFORMATIONAL = ['LowConfidence', 'UsageUnavailable'];
const MINOR_WEIGHT = 0.05;

type Field = Exclude<keyof ContainerRecommendation, 'containerName'>;

export function updatesPods(vpa: Vpa): boolean {
  return !['Off', 'Initial'].includes(modeOf(vpa));
}

/** How soon the VPA's status should become `wanted`. */
export function urgencyOf(vpa: Vpa, wanted: VpaStatus, pods: Iterable<PlacedPod>): Urgency {
  const published = vpa.status ?? {};
  if (published.observedGeneration !== wanted.observedGeneration)
    return { kind: 'now', reason: 'Generation' };
  if (essenceOf(published.conditions) !== essenceOf(wanted.conditions))
    return { kind: 'now', reason: 'Condition' };

  const [before, after] = [entriesOf(published), entriesOf(wanted)];
  if (shapeOf(before) !== shapeOf(after)) return { kind: 'now', reason: 'Containers' };
  const largestChange = (...fields: Field[]): number => {
    let largest = 0;
    for (const [index, [, entry]] of after.entries()) {
      for (const field of fields) {
        for (const resource of RESOURCES) {
          const [from, to] = [
            amountIn(before[index]?.[1], field, resource) ?? 0,
            amountIn(entry, field, resource) ?? 0,
          ];
          if (from !== to) largest = Math.max(largest, Math.abs(to - from) / Math.max(1, Math.min(from, to)));
        }
      }
    }
    return largest;
  };

  const targetChange = largestChange('target');
  const haveBoundsMoved = largestChange('lowerBound', 'upperBound', 'uncappedTarget') > 0;
  const isCrossed = haveBoundsMoved && crossesARequest(vpa, { ...vpa, status: wanted }, pods);
  if (isCrossed && updatesPods(vpa)) return { kind: 'now', reason: 'BoundCrossed' };
  if (targetChange > 0) return { kind: 'soon', reason: 'Target', weight: targetChange };
  if (isCrossed) return { kind: 'soon', reason: 'BoundCrossed', weight: MINOR_WEIGHT };
  if (!sameConditions(published.conditions, wanted.conditions))
    return { kind: 'soon', reason: 'Condition', weight: MINOR_WEIGHT };
  return haveBoundsMoved ? { kind: 'routine', reason: 'Bounds' } : { kind: 'never', reason: 'Unchanged' };
}

function essenceOf(conditions: readonly Condition[] = []): string {
  return conditions
    .filter(({ type }) => !INFORMATIONAL.includes(type))
    .map(
      ({ type, status, reason = '', message }) =>
        `${type} ${status} ${reason} ${type === 'OutOfMemory' ? message : ''}`,
    )
    .sort()
    .join();
}

/** Every container's entry, each with its node group. */
function entriesOf({
  recommendation,
  nodeGroups,
}: VpaStatus): [group: string, entry: ContainerRecommendation][] {
  const groups = [
    { value: '', containerRecommendations: recommendation?.containerRecommendations },
    ...(nodeGroups?.groups ?? []),
  ];
  return groups.flatMap(({ value, containerRecommendations = [] }) =>
    containerRecommendations.map((entry): [string, ContainerRecommendation] => [value, entry]),
  );
}

function shapeOf(entries: [string, ContainerRecommendation][]): string {
  return entries
    .map(
      ([group, { containerName, target }]) =>
        `${group} ${containerName} ${Object.keys(target ?? {})
          .sort()
          .join()}`,
    )
    .join();
}

function amountIn(
  entry: ContainerRecommendation | undefined,
  field: Field,
  resource: Resource,
): number | undefined {
  return amountOf(resource, entry?.[field]?.[resource]);
}

function crossesARequest(before: Vpa, after: Vpa, pods: Iterable<PlacedPod>): boolean {
  const groupLabels = [before, after].map(({ status }) => status?.nodeGroups?.label ?? '');
  // Thousands of replicas have a few sizes between them.
  const seen = new Set<string>();
  for (const { pod, nodeLabels } of pods) {
    if (isFinished(pod)) continue;
    const group = groupLabels.map((label) => nodeLabels?.[label] ?? '?').join();
    for (const container of allContainers(pod)) {
      const { requests = {} } = currentResources(pod, container);
      const size = `${group} ${container.name} ${requests.cpu} ${requests.memory}`;
      if (seen.has(size)) continue;
      seen.add(size);
      const [old, wanted] = [before, after].map((vpa) =>
        recommendationFor(onNode(vpa, nodeLabels), container.name),
      );
      for (const resource of RESOURCES) {
        const request = amountOf(resource, requests[resource]);
        if (request !== undefined && sideOf(request, old, resource) !== sideOf(request, wanted, resource))
          return true;
      }
    }
  }
  return false;
}

function sideOf(request: number, entry: ContainerRecommendation | undefined, resource: Resource): string {
  if (request < (amountIn(entry, 'lowerBound', resource) ?? 0)) return 'below';
  return request > (amountIn(entry, 'upperBound', resource) ?? request) ? 'above' : 'within';
}
