import {
  allContainers,
  controlledResources,
  isFinished,
  MOST_NODE_GROUPS,
  overlaid,
  policyFor,
} from '@snug/core/api';
import { recommendationFor } from '@snug/core/api';
import type {
  ContainerPolicy,
  ContainerRecommendation,
  NodeGroupRecommendations,
  ResourceList,
} from '@snug/core/api';
import {
  policyBound,
  toRecommendation,
  type ContainerEstimate,
  type EstimationSettings,
  type RecommendOptions,
  type VpaModel,
} from '@snug/core/estimation';
import { amountOf, amountsOf, formatAmount, RESOURCES } from '@snug/core/units';
import { lasting } from '../history/interruption.ts';
import { lastingRequestsOf, raiseSize, type Sizes } from '../tracking/pod-sizes.ts';
import type { Subject } from '../tracking/subject.ts';
import { formerEstimates } from './former-containers.ts';
import { awaitedGroups, groupHold } from './group-hold.ts';

export interface Recommendation {
  estimates: ContainerEstimate[];
  containerRecommendations: ContainerRecommendation[];
  nodeGroups: NodeGroupRecommendations | undefined;
}

export function recommend(subject: Subject, nowMs: number): Recommendation {
  // Should the new target come, admission would give its first pods these figures.
  if (subject.hasFormerTargetsHistory)
    return { estimates: [], containerRecommendations: [], nodeGroups: undefined };
  const { vpa, nodeGroups } = subject;
  const format = (estimate: ContainerEstimate): ContainerRecommendation =>
    toRecommendation(estimate, policyFor(vpa, estimate.containerName));

  const sizes =
    subject.history === 'missing' ? currentSizes(subject) : lasting(subject.interruption, nowMs)?.sizes;
  const estimates = estimatesOf(subject, subject.model, nowMs, sizes, vpa.status?.recommendation);
  const containerRecommendations = subject.namesInStatus.flatMap((name) => {
    const estimate = estimates.find(({ containerName }) => containerName === name);
    const fresh = estimate && format(estimate);
    const kept = estimate?.cpu && estimate.memory ? undefined : published(subject, name);
    return (kept ? overlaid(kept, fresh) : fresh) ?? [];
  });
  shareResizeCost(subject);
  const sampled = [...(nodeGroups?.models ?? [])]
    .map(([value, model]) => {
      const holdAt = groupHold(subject, value, estimates, nowMs);
      const before = vpa.status?.nodeGroups?.groups.find((group) => group.value === value);
      return {
        value,
        containerRecommendations: estimatesOf(subject, model, nowMs, holdAt, before).map(format),
      };
    })
    .filter((group) => group.containerRecommendations.length > 0);
  const groups = [...sampled, ...awaitedGroups(subject, sampled, nowMs)]
    .slice(0, MOST_NODE_GROUPS)
    .sort((a, b) => (a.value < b.value ? -1 : 1));
  return {
    estimates,
    containerRecommendations,
    // Even without a group, the label tells the updater which pods await figures of their own.
    nodeGroups:
      nodeGroups && containerRecommendations.length > 0 ? { label: nodeGroups.label, groups } : undefined,
  };
}

function estimatesOf(
  subject: Subject,
  model: VpaModel,
  nowMs: number,
  holdAt: RecommendOptions['holdAt'],
  before: { containerRecommendations?: ContainerRecommendation[] } | undefined,
): ContainerEstimate[] {
  const entries = (subject.trustsStatus && before?.containerRecommendations) || [];
  return [
    ...model.recommend(nowMs, { containerNames: subject.containerNames, holdAt }),
    ...formerEstimates(subject, model, entries, nowMs),
  ];
}

/** Whether a resize restarts a container is observed for the workload, and holds in each of its node groups. */
function shareResizeCost({ model, nodeGroups }: Subject): void {
  for (const { containers } of nodeGroups?.models.values() ?? []) {
    for (const [name, container] of containers) {
      const overall = model.containers.get(name);
      container.restartsOnResize = overall?.restartsOnResize ?? false;
      container.restartsForMemoryOnly = overall?.restartsForMemoryOnly ?? false;
      container.resizeCost = overall?.resizeCost;
      container.resizeRefusedAtMs = overall?.resizeRefusedAtMs;
    }
  }
}

/** What the status says of the resources that are still controlled, within today's caps. It stands until there is evidence. */
function published(
  { vpa, trustsStatus, model }: Subject,
  containerName: string,
): ContainerRecommendation | undefined {
  const entry = trustsStatus ? recommendationFor(vpa, containerName) : undefined;
  const policy = policyFor(vpa, containerName);
  const resources = controlledResources(policy).filter((name) => entry?.target?.[name]);
  if (!entry || resources.length === 0) return undefined;
  const kept = (list: ResourceList = {}): ResourceList =>
    Object.fromEntries(
      Object.entries(list).filter(([name]) => resources.some((resource) => resource === name)),
    );
  return {
    containerName,
    target: capped(kept(entry.target), model.settings, policy),
    lowerBound: capped(kept(entry.lowerBound), model.settings, policy),
    upperBound: capped(kept(entry.upperBound), model.settings, policy),
    uncappedTarget: kept(entry.uncappedTarget),
  };
}

function capped(
  list: ResourceList,
  settings: EstimationSettings,
  { minAllowed = {}, maxAllowed = {} }: ContainerPolicy = {},
): ResourceList {
  const result = { ...list };
  for (const resource of RESOURCES) {
    const amount = (): number => amountOf(resource, result[resource]) ?? Number.NaN;
    const byFlag = settings[resource].maxAllowed && formatAmount(resource, settings[resource].maxAllowed);
    const least = minAllowed[resource];
    const most = policyBound(resource, maxAllowed[resource]) ? maxAllowed[resource] : byFlag;
    if (least && amount() < (policyBound(resource, least) ?? 0)) result[resource] = least;
    if (most && amount() > (policyBound(resource, most) ?? Infinity)) result[resource] = most;
  }
  return result;
}

/** For each container, the largest of its published target and its pods' requests. */
function currentSizes(subject: Subject): Sizes {
  const sizes: Sizes = new Map();
  for (const name of subject.namesInStatus)
    raiseSize(sizes, name, amountsOf(published(subject, name)?.target));
  for (const { pod } of subject.pods.values()) {
    if (isFinished(pod)) continue;
    for (const { name } of allContainers(pod)) raiseSize(sizes, name, lastingRequestsOf(pod, name));
  }
  return sizes;
}
