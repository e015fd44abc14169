// Two ways in which one quiet sample would outweigh all that was known. Nothing shrinks until a day's peak has been seen again.
import { parseTime, vpaCondition, type ContainerRecommendation, type Pod, type Vpa } from '@snug/core/api';
import type { ContainerEstimate, VpaModel } from '@snug/core/estimation';
import { amountsOf, DAY_MS, MINUTE_MS } from '@snug/core/units';
import type { Sizes } from '../tracking/pod-sizes.ts';
import { seasonedContainers } from './history-gap.ts';

// A working source has a new pod's usage well before this.
const FIRST_SAMPLE_MS = 15 * MINUTE_MS;
// A crash loses the last minutes, so a history that was just long enough comes back a little short.
const LEAST_CONFIDENCE = 0.5;

interface Histories {
  model: VpaModel;
  nodeGroups?: { models: ReadonlyMap<string, VpaModel> };
  lastSampleMs: number | undefined;
  startedMs: number;
}

export interface Interruption {
  /** The targets from before. */
  sizes: Sizes;
  /** The same for each node group. */
  groups: Map<string, Sizes>;
  sinceMs: number;
  untilMs: number;
}

/** The checkpoints lack what the status rests on, or the status tells of a hold that has yet to end. */
export function interruptionAtStart(model: VpaModel, nowMs: number): Interruption | undefined {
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
 * For a sample that ends a long silence in which the workload ran unseen, or that follows the restore of an old backup.
 * One that merely runs seldom does not count, or it would never shrink.
 */
export function interruptionBefore(
  histories: Histories,
  container: string,
  { pod, runningSinceMs = Infinity }: { pod: Pod; runningSinceMs?: number },
  nowMs: number,
): Interruption | undefined {
  const { model, lastSampleMs = 0, startedMs } = histories;
  const lastMs = model.containers.get(container)?.usage.lastSampleMs;
  const longMs = tellingSilenceMs(model);
  // Memory alone does not lengthen a history that has CPU.
  if (lastMs === undefined || nowMs - Math.max(lastMs, lastSampleMs) < longMs) return undefined;
  // Its age alone would not tell, since a rollout during the outage leaves no old pod.
  const ranUnseen =
    (parseTime(pod.metadata.creationTimestamp) ?? nowMs) < startedMs ||
    nowMs - runningSinceMs >= Math.min(longMs, FIRST_SAMPLE_MS);
  const isRestored = (parseTime(model.vpa.metadata.creationTimestamp) ?? 0) > lastMs;
  return ranUnseen || isRestored ? holdAtTargets(histories, nowMs) : undefined;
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
