// Two ways in which one quiet sample would outweigh all that was known. Nothing shrinks until a day's peak has been seen again.
import { parseTime, recommendationFor, vpaCondition, type Pod, type Vpa } from '@snug/core/api';
import type { VpaModel } from '@snug/core/estimation';
import { amountsOf, DAY_MS, type Amounts } from '@snug/core/units';
import { seasonedContainers } from './history-gap.ts';

/** After some four of them, the old peaks weigh less than the tenth that the target passes over. */
const TELLING_HALF_LIVES = 3;
// A crash loses the last minutes, so a history that was just long enough comes back a little short.
const LEAST_CONFIDENCE = 0.5;

export interface Interruption {
  /** By container, the targets from before. */
  sizes: Map<string, Amounts>;
  sinceMs: number;
  untilMs: number;
}

/** The checkpoints lack what the status rests on, or the status tells of a hold that has yet to end. */
export function interruptionAtStart(model: VpaModel, nowMs: number): Interruption | undefined {
  const { vpa } = model;
  const noted = vpaCondition(vpa, 'LowConfidence');
  if (noted?.reason === 'HistoryInterrupted') {
    const names = vpa.status?.recommendation?.containerRecommendations?.map(
      ({ containerName }) => containerName,
    );
    return holdOf(publishedSizes(vpa, names ?? []), parseTime(noted.lastTransitionTime) ?? nowMs, model);
  }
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
  { model, lastSampleMs = 0 }: { model: VpaModel; lastSampleMs: number | undefined },
  container: string,
  pod: Pod,
  nowMs: number,
): Interruption | undefined {
  const lastMs = model.containers.get(container)?.usage.lastSampleMs;
  const { memory, timeScale } = model.settings;
  const longMs = (TELLING_HALF_LIVES * memory.halfLifeMs) / timeScale;
  // Memory alone does not lengthen a history that has CPU.
  if (lastMs === undefined || nowMs - Math.max(lastMs, lastSampleMs) < longMs) return undefined;
  const ranUnseen = nowMs - (parseTime(pod.status?.startTime) ?? nowMs) >= longMs;
  const isRestored = (parseTime(model.vpa.metadata.creationTimestamp) ?? 0) > lastMs;
  if (!ranUnseen && !isRestored) return undefined;
  const sizes = model
    .recommend(nowMs)
    .map((each): [string, Amounts] => [
      each.containerName,
      { cpu: each.cpu?.target, memory: each.memory?.target },
    ]);
  return holdOf(new Map(sizes), nowMs, model);
}

export function lasting(interruption: Interruption | undefined, nowMs: number): Interruption | undefined {
  return interruption && nowMs < interruption.untilMs ? interruption : undefined;
}

function holdOf(sizes: Map<string, Amounts>, sinceMs: number, { settings }: VpaModel): Interruption {
  return { sizes, sinceMs, untilMs: sinceMs + DAY_MS / settings.timeScale };
}

function publishedSizes(vpa: Vpa, names: readonly string[]): Map<string, Amounts> {
  return new Map(names.map((name) => [name, amountsOf(recommendationFor(vpa, name)?.target)]));
}
