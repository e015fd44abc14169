// Two ways in which one quiet sample would outweigh all that was known. Nothing shrinks until a day's peak has been seen again.
import { parseTime, vpaCondition, type ContainerRecommendation, type Vpa } from '@snug/core/api';
import type { ContainerEstimate, VpaModel } from '@snug/core/estimation';
import { amountsOf, DAY_MS } from '@snug/core/units';
import type { Sizes } from '../tracking/pod-sizes.ts';
import { seasonedContainers } from './history-gap.ts';

// A crash loses the last minutes, so a history that was just long enough comes back a little short.
const LEAST_CONFIDENCE = 0.5;

interface Histories {
  model: VpaModel;
  nodeGroups?: { models: ReadonlyMap<string, VpaModel> };
  lastSampleMs: number | undefined;
}

export interface Interruption {
  /** The targets from before. */
  sizes: Sizes;
  /** The same for each node group. */
  groups: Map<string, Sizes>;
  sinceMs: number;
  untilMs: number;
}

/** The sizes that the checkpoints have `stored` go first: the status shows only what today's policy leaves of them. */
export function interruptionAtStart(
  model: VpaModel,
  nowMs: number,
  stored?: Interruption,
): Interruption | undefined {
  const told = interruptionByStatus(model, nowMs);
  if (!told || !stored) return told ?? stored;
  const sizes = new Map([...told.sizes, ...stored.sizes]);
  const groups = new Map(told.groups);
  for (const [value, own] of stored.groups)
    groups.set(value, new Map([...(groups.get(value) ?? []), ...own]));
  return holdOf({ sizes, groups }, Math.max(told.sinceMs, stored.sinceMs), model);
}

/** The checkpoints lack what the status rests on, or the status tells of a hold that has yet to end. */
function interruptionByStatus(model: VpaModel, nowMs: number): Interruption | undefined {
  const { vpa } = model;
  const noted = vpaCondition(vpa, 'LowConfidence');
  if (noted?.reason === 'HistoryInterrupted')
    return holdOf(publishedSizes(vpa), parseTime(noted.lastTransitionTime) ?? nowMs, model);
  const lost = seasonedContainers(vpa, nowMs).filter((name) => {
    const container = model.containers.get(name);
    if (!container?.hasEvidence) return true;
    // Upstream's status does not say how much it rested on.
    return (
      noted?.status === 'False' &&
      container.usage.confidence('memory', container.rules.settings) < LEAST_CONFIDENCE
    );
  });
  return lost.length > 0 ? holdOf(publishedSizes(vpa, lost), nowMs, model) : undefined;
}

/**
 * For a sample that ends a long silence: of the recommender, of its source, or of a workload or node group without pods.
 * One that runs seldom shrinks all the same, once the day after each run's start is over.
 */
export function interruptionBefore(
  histories: Histories,
  group: VpaModel | undefined,
  container: string,
  podName: string,
  nowMs: number,
): Interruption | undefined {
  const { model, lastSampleMs = 0 } = histories;
  const isLongAgo = (timeMs = nowMs): boolean => nowMs - timeMs >= tellingSilenceMs(model);
  const [overall, ofGroup] = [model, group].map((each) => each?.containers.get(container)?.usage);
  // Memory alone does not lengthen a history that has CPU, so its last sample is not proof enough.
  const wasSilent =
    (isLongAgo(overall?.lastSampleMs) && isLongAgo(lastSampleMs)) ||
    (isLongAgo(ofGroup?.lastSampleMs) && !ofGroup?.instances.has(podName));
  return wasSilent ? holdAtTargets(histories, nowMs) : undefined;
}

/** After that, the quiet hours of the next day can outweigh the peaks of all before. */
export function tellingSilenceMs({ settings: { cpu, memory, timeScale } }: VpaModel): number {
  return Math.min(cpu.halfLifeMs, memory.halfLifeMs) / timeScale;
}

export function holdAtTargets({ model, nodeGroups }: Histories, nowMs: number): Interruption {
  const groups = new Map(
    [...(nodeGroups?.models ?? [])].map(([value, group]) => [value, targetsOf(group.recommend(nowMs))]),
  );
  return holdOf({ sizes: targetsOf(model.recommend(nowMs)), groups }, nowMs, model);
}

export function targetsOf(estimates: readonly ContainerEstimate[]): Sizes {
  return new Map(
    estimates.map(({ containerName, cpu, memory }) => [
      containerName,
      { cpu: cpu?.target, memory: memory?.target },
    ]),
  );
}

export function lasting(interruption: Interruption | undefined, nowMs: number): Interruption | undefined {
  return interruption && nowMs < interruption.untilMs ? interruption : undefined;
}

export function holdOf(
  held: Pick<Interruption, 'sizes' | 'groups'>,
  sinceMs: number,
  { settings }: VpaModel,
): Interruption {
  return { ...held, sinceMs, untilMs: sinceMs + DAY_MS / settings.timeScale };
}

function publishedSizes({ status }: Vpa, names?: readonly string[]): Pick<Interruption, 'sizes' | 'groups'> {
  const sizesIn = (entries: ContainerRecommendation[] = []): Sizes =>
    new Map(
      entries
        .filter(({ containerName }) => names?.includes(containerName) ?? true)
        .map(({ containerName, target }) => [containerName, amountsOf(target)]),
    );
  return {
    sizes: sizesIn(status?.recommendation?.containerRecommendations),
    groups: new Map(
      status?.nodeGroups?.groups?.map((group) => [group.value, sizesIn(group.containerRecommendations)]),
    ),
  };
}
