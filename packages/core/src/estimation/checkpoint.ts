import { RECOMMENDER_ANNOTATIONS } from '../annotations/index.ts';
import { formatTime, type CheckpointStatus, type StringMap } from '../api/index.ts';
import { MINUTE_MS, RESOURCES, SECOND_MS, type Resource } from '../units/index.ts';
import { parseCheckpointState, STATE_VERSION } from './checkpoint-state.ts';
import type { CheckpointState, OpenInterval } from './checkpoint-state.ts';
import { formatCheckpointStatus, parseCheckpointStatus, type StoredUsage } from './checkpoint-status.ts';
import type { ContainerModel } from './container-model.ts';
import { rebased, type HistogramWeights } from './histogram.ts';
import { withStored } from './oom-evidence.ts';
import type { VpaModel } from './vpa-model.ts';

const LATE_STATE_MS = 10 * MINUTE_MS;
const STATE_KEY = RECOMMENDER_ANNOTATIONS.checkpointState.key;
// Annotations are limited in size. A pod beyond these starts a new interval after a restart.
const MOST_OPEN_INTERVALS = 50;

/** The parts of a checkpoint object that hold one container's history. */
export interface CheckpointContent {
  metadata: { annotations?: StringMap };
  status?: CheckpointStatus;
}

export interface StoredHistory extends StoredUsage {
  /** Absent when upstream wrote the checkpoint last. */
  state: CheckpointState | undefined;
}

/** The open memory intervals are in the saved histogram, so a restart forgets no peak. */
export function saveCheckpoint(
  model: VpaModel,
  name: string,
  nowMs: number,
  floorShare = 1,
): CheckpointContent {
  const container = model.container(name);
  const { usage, oom, strategy, wasInTemplate, restartsOnResize, restartsForMemoryOnly } = container;
  const weightsOf = (resource: Resource): HistogramWeights => {
    const weights = usage[resource].export();
    if (model.settings.timeScale === 1 && (weights.referenceMs ?? 0) % SECOND_MS === 0) return weights;
    // Referred to the last sample, weights are near their face value under any reader's half-life.
    const wholeSecondMs = Math.floor((usage.lastSampleMs ?? nowMs) / SECOND_MS) * SECOND_MS;
    return rebased(weights, usage[resource].halfLifeMs, wholeSecondMs);
  };
  const openIntervals = [...usage.instances]
    .map(([pod, { intervalEndMs, usagePeak, oomPeak }]): OpenInterval => [
      pod,
      intervalEndMs,
      usagePeak,
      oomPeak,
    ])
    .filter(([, endMs]) => endMs > nowMs);
  const state: CheckpointState = {
    version: STATE_VERSION,
    lastUpdateTime: formatTime(nowMs),
    targetName: model.targetName,
    settings: model.settings,
    floorShare,
    wasInTemplate,
    restartsOnResize,
    restartsForMemoryOnly: restartsForMemoryOnly || undefined,
    resizeCost: container.resizeCost,
    resizeRefusedAtMs: container.resizeRefusedAtMs,
    openIntervals: fairSample(openIntervals),
    oom,
    strategy: strategy && { name: strategy.name, state: strategy.state.save() },
  };
  const { firstSampleMs, lastSampleMs, sampleCount } = usage;
  const stored = {
    cpu: weightsOf('cpu'),
    memory: weightsOf('memory'),
    firstSampleMs,
    lastSampleMs,
    sampleCount,
  };
  return {
    metadata: { annotations: { [STATE_KEY]: JSON.stringify(state) } },
    status: formatCheckpointStatus(stored, nowMs),
  };
}

/** The pods that are left out count twice on the day of a restart, so they must be spread over all sizes. */
function fairSample(intervals: OpenInterval[]): OpenInterval[] {
  if (intervals.length <= MOST_OPEN_INTERVALS) return intervals;
  const peakOf = ([, , usagePeak, oomPeak]: OpenInterval): number => Math.max(usagePeak, oomPeak);
  const keptBefore = (rank: number): number => Math.round((rank * MOST_OPEN_INTERVALS) / intervals.length);
  return intervals
    .toSorted((a, b) => peakOf(a) - peakOf(b))
    .filter((_, rank) => keptBefore(rank + 1) > keptBefore(rank));
}

/** Throws a RangeError, with the cause, for a checkpoint that cannot be used. */
export function parseCheckpoint({ metadata, status }: CheckpointContent): StoredHistory {
  const usage = parseCheckpointStatus(status);
  const state = parseCheckpointState(metadata.annotations?.[STATE_KEY]);
  return { ...usage, state: state?.lastUpdateTime === status?.lastUpdateTime ? state : undefined };
}

/** Adds a stored history to whatever the container has gathered already. */
export function restoreCheckpoint(model: VpaModel, name: string, stored: StoredHistory, nowMs: number): void {
  const container = model.container(name);
  const { usage } = container;
  const { state } = stored;
  const ownSpanMs = usage.spanMs;
  const writer = state?.settings ?? { ...model.settings, timeScale: 1 };
  const notAfterNow = (timeMs: number | undefined): number | undefined => timeMs && Math.min(timeMs, nowMs);
  const lastSampleMs = notAfterNow(stored.lastSampleMs);

  let isSameMemoryDecay = true;
  for (const resource of RESOURCES) {
    const halfLifeMs = writer[resource].halfLifeMs / writer.timeScale;
    const { referenceMs } = stored[resource];
    // Memory peaks are dated up to an interval ahead. A reference beyond that comes from a wrong clock,
    // and new samples would weigh nothing beside the old.
    const latestMs = nowMs + container.rules.settings.memoryIntervalMs / writer.timeScale + halfLifeMs;
    const isDated = referenceMs !== undefined && referenceMs <= latestMs;
    const weights = isDated ? stored[resource] : { ...stored[resource], referenceMs: nowMs };
    // A weight grows by a factor of two per half-life from its reference, so under another half-life it
    // means something else altogether. At the last sample it means the same under any.
    const isSame = isDated && halfLifeMs === usage[resource].halfLifeMs;
    usage[resource].merge(isSame ? weights : rebased(weights, halfLifeMs, lastSampleMs ?? nowMs));
    if (resource === 'memory') isSameMemoryDecay = isSame;
  }
  usage.extend(notAfterNow(stored.firstSampleMs), lastSampleMs, stored.sampleCount);
  if (!state) return;

  container.wasInTemplate ||= state.wasInTemplate;
  container.restartsOnResize ||= state.restartsOnResize;
  container.restartsForMemoryOnly ||= state.restartsForMemoryOnly === true;
  container.resizeCost ??= state.resizeCost;
  container.oom = withStored(container.oom, state.oom, writer.timeScale, container.rules.settings, nowMs);
  if (writer.timeScale !== model.settings.timeScale) return;
  if (state.resizeRefusedAtMs !== undefined)
    container.resizeRefusedAtMs ??= Math.min(state.resizeRefusedAtMs, nowMs * writer.timeScale);
  const intervalMs = Math.max(writer.memoryIntervalMs, container.rules.settings.memoryIntervalMs);
  if (isSameMemoryDecay) reopenIntervals(container, state.openIntervals, nowMs + intervalMs);
  // Two states cannot be merged, and one that comes late knows nothing of the usage since.
  const isLate = ownSpanMs > LATE_STATE_MS;
  if (state.strategy && state.strategy.name === model.strategy?.name && !isLate) {
    container.follow(model.strategy, state.strategy.state);
  }
}

function reopenIntervals(
  { usage, rules }: ContainerModel,
  intervals: OpenInterval[],
  latestEndMs: number,
): void {
  for (const [pod, intervalEndMs, usagePeak, oomPeak] of intervals) {
    if (intervalEndMs <= latestEndMs)
      usage.reopen(pod, { intervalEndMs, usagePeak, oomPeak }, rules.settings);
  }
}
