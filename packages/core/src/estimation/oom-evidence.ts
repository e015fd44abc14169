import { HOUR_MS, MINUTE_MS } from '../units/index.ts';
import { wholeAmount } from './buckets.ts';
import { historyWindowMs, peakIntervalMs, type EstimationSettings } from './settings.ts';

/** How many history windows a size is remembered for when shrinking to it ended in a kill. */
const WINDOWS_TO_REMEMBER_A_FAILED_SHRINK = 4;
/** A request that falls by less than this ratio has only followed a young target. */
const WIDEST_WOBBLE = 1.2;
const ROUNDING_SHARE = 0.02;
const FAR_LIMIT_RATIO = 2;

interface Size {
  requestBytes: number;
  limitBytes: number;
}

/** An OOM kill, or an eviction for want of memory. */
export interface OomKill {
  timeMs: number;
  pod: string;
  /** The memory request at the time. */
  requestBytes: number;
  limitBytes?: number;
  /** The usage that an eviction reports. Such a container has not reached its limit. */
  usageBytes?: number;
}

/** Memory is not recommended below `bytes` until `untilMs`. */
export interface MemoryFloor {
  cause: 'kill' | 'shrink';
  bytes: number;
  /** The size that proved too small. */
  failedBytes: number;
  /** The limit that it died at, where that is more. */
  killedAtBytes?: number;
  /** Of a floor that was set by usage. Less usage than this sets a lower one, and lets this one run out. */
  renewedFromBytes?: number;
  untilMs: number;
}

/**
 * To a histogram a kill is one peak among many, which a long history or many replicas outvote.
 * This is the step on top: floors that hold whatever the percentiles say, and then expire.
 */
export interface OomEvidence {
  floors: readonly MemoryFloor[];
  /** Its `limitBytes` is 0 when the node ran short, and missing from an older checkpoint. */
  lastKill?: { timeMs: number; requestBytes: number; limitBytes?: number };
  /** The size at the kill that the present floors were worked out from. */
  killedSize?: Size;
  /** The request that a container was last given. */
  requestBytes?: number;
  shrink?: { fromBytes: number; timeMs: number };
}

export const NO_OOM_EVIDENCE: OomEvidence = { floors: [] };
export const MOST_FLOORS = 8;

export function bumped(bytes: number, settings: EstimationSettings): number {
  return Math.max(bytes + wholeAmount(settings.oomMinBumpBytes), wholeAmount(bytes * settings.oomBumpRatio));
}

/** A ratio of 1 with no minimum is how users turn the response off. */
function isTurnedOff({ oomBumpRatio, oomMinBumpBytes }: EstimationSettings): boolean {
  return oomBumpRatio <= 1 && oomMinBumpBytes <= 0;
}

/** The shrink that a kill at this size and time would be blamed on. */
function recentShrink(
  { shrink }: OomEvidence,
  requestBytes: number,
  timeMs: number,
  settings: EstimationSettings,
): OomEvidence['shrink'] {
  const isRecent =
    shrink && requestBytes < shrink.fromBytes && timeMs - shrink.timeMs <= peakIntervalMs(settings);
  return isRecent ? shrink : undefined;
}

/** A size `isTried` when another pod has been running with as little, so that it is no step into the unknown. */
export function afterRequest(
  evidence: OomEvidence,
  { requestBytes, timeMs, isTried }: { requestBytes: number; timeMs: number; isTried: boolean },
  settings: EstimationSettings,
): OomEvidence {
  const { requestBytes: before, shrink } = evidence;
  // After a restart, pods that a shrink has not reached yet are seen anew, and are no sign of growth.
  if (before === requestBytes || timeMs < (shrink?.timeMs ?? timeMs)) return evidence;
  const earlier = recentShrink(evidence, requestBytes, timeMs, settings);
  if (before === undefined || requestBytes > before || isTried)
    return { ...evidence, requestBytes, shrink: earlier };
  // A small step must not hide the deep one before it.
  const isDeeper = !earlier || before / requestBytes >= Math.min(earlier.fromBytes / before, WIDEST_WOBBLE);
  return { ...evidence, requestBytes, shrink: isDeeper ? { fromBytes: before, timeMs } : earlier };
}

export function afterKill(
  evidence: OomEvidence,
  { timeMs, requestBytes, limitBytes = 0, usageBytes = 0 }: OomKill,
  usagePeakBytes: number,
  settings: EstimationSettings,
): OomEvidence {
  const floor = floorAt(evidence, timeMs);
  const wasRaised = floor !== undefined && requestBytes >= floor.bytes;
  // A container with a limit dies at that limit, whatever the last sample said. But where a raise has scaled the
  // limit with the request, starting from that again would multiply both by their ratio at every kill.
  const [size, earlier] = [{ requestBytes, limitBytes }, floor && evidence.killedSize];
  const isLimitScaled = earlier
    ? isScaledUp(size, earlier)
    : wasRaised || floor?.killedAtBytes === limitBytes;
  const killedSize = isLimitScaled || limitBytes === 0 ? earlier : size;
  const diedAtBytes = usageBytes > 0 ? 0 : limitBytes;
  const failedBytes = Math.max(requestBytes, usageBytes, (!isLimitScaled && diedAtBytes) || usagePeakBytes);
  const bytes = Math.max(
    bumped(Math.max(failedBytes, usagePeakBytes), settings),
    wasRaised && isSoonAgain(evidence, timeMs, settings) ? escalated(requestBytes, settings) : 0,
  );
  const isLatest = timeMs >= (evidence.lastKill?.timeMs ?? timeMs);
  const lastKill = isLatest ? { timeMs, requestBytes, limitBytes: diedAtBytes } : evidence.lastKill;
  if (bumped(failedBytes, settings) <= failedBytes) return { ...evidence, lastKill };

  const windowMs = historyWindowMs(settings);
  const shrink = recentShrink(evidence, requestBytes, timeMs, settings);
  const failure = { failedBytes, ...(diedAtBytes > failedBytes && { killedAtBytes: diedAtBytes }) };
  const added: MemoryFloor[] = shrink
    ? [
        { cause: 'shrink', bytes: shrink.fromBytes, ...failure, untilMs: timeMs + windowMs },
        {
          cause: 'shrink',
          bytes,
          ...failure,
          untilMs: timeMs + WINDOWS_TO_REMEMBER_A_FAILED_SHRINK * windowMs,
        },
      ]
    : [{ cause: 'kill', bytes, ...failure, untilMs: timeMs + windowMs }];
  return {
    ...evidence,
    lastKill,
    killedSize,
    floors: strongestFloors([...evidence.floors, ...added], timeMs),
  };
}

function isScaledUp(size: Size, from: Size): boolean {
  const [request, limit] = [size.requestBytes / from.requestBytes, size.limitBytes / from.limitBytes];
  // A limit that grew less was capped, or else set by hand. It is only a danger to start from if it is far off.
  const isCapped = limit < request && size.limitBytes > FAR_LIMIT_RATIO * size.requestBytes;
  return request > 1 && (isCapped || Math.abs(limit / request - 1) < ROUNDING_SHARE);
}

/** Within the hour of the last kill. */
function isSoonAgain({ lastKill }: OomEvidence, timeMs: number, settings: EstimationSettings): boolean {
  return timeMs - (lastKill?.timeMs ?? 0) <= Math.max(HOUR_MS / settings.timeScale, MINUTE_MS);
}

/** Three steps in one, up to double: every further round restarts all of the workload's pods. */
function escalated(bytes: number, { oomBumpRatio }: EstimationSettings): number {
  return wholeAmount(bytes * Math.min(oomBumpRatio ** 3, 2));
}

/**
 * Usage above the size that failed shows that the need is still there, so the lowest floor that covers it
 * is renewed. Otherwise the one hungry pod of a DaemonSet would be killed again whenever its floor expired.
 */
export function afterUsage(
  evidence: OomEvidence,
  bytes: number,
  timeMs: number,
  settings: EstimationSettings,
): OomEvidence {
  if (evidence.floors.length === 0) return evidence;
  if (isTurnedOff(settings)) return { ...evidence, floors: [] };
  const floors = strongestFloors(evidence.floors, timeMs);
  // A kill with no request, limit or sample names no size, so no usage can confirm it.
  const reached = floors.filter(({ failedBytes }) => failedBytes > 0 && bytes >= failedBytes);
  const needed = reached.findLast((floor) => bytes <= floor.bytes) ?? reached[0];
  if (!needed) return { ...evidence, floors };
  const untilMs = timeMs + historyWindowMs(settings);
  const enoughBytes = bumped(bytes, settings);
  // The size from before a shrink may be many times the need, and only the need is to outlast it.
  const renewed: MemoryFloor =
    (needed.cause === 'shrink' || bytes < (needed.renewedFromBytes ?? 0)) && enoughBytes < needed.bytes
      ? {
          ...needed,
          cause: 'kill',
          bytes: enoughBytes,
          renewedFromBytes: Math.max(needed.failedBytes, Math.floor(bytes * (bytes / enoughBytes))),
          untilMs,
        }
      : { ...needed, untilMs };
  return { ...evidence, floors: strongestFloors([...floors, renewed], timeMs) };
}

/** Adds evidence from a checkpoint. Each floor keeps the model time that it had left under the writer's scale. */
export function withStored(
  own: OomEvidence,
  stored: OomEvidence,
  writerTimeScale: number,
  settings: EstimationSettings,
  nowMs: number,
): OomEvidence {
  const longestMs = WINDOWS_TO_REMEMBER_A_FAILED_SHRINK * historyWindowMs(settings);
  const floors = stored.floors.map((floor) => {
    const leftMs = ((floor.untilMs - nowMs) * writerTimeScale) / settings.timeScale;
    return { ...floor, untilMs: nowMs + Math.min(leftMs, longestMs) };
  });
  return { ...stored, ...own, floors: strongestFloors([...own.floors, ...floors], nowMs) };
}

export function floorAt(evidence: OomEvidence, nowMs: number): MemoryFloor | undefined {
  return evidence.floors.find((floor) => floor.untilMs > nowMs);
}

/** Highest first, without those that have expired or that a higher one outlasts. */
function strongestFloors(floors: readonly MemoryFloor[], nowMs: number): MemoryFloor[] {
  const kept: MemoryFloor[] = [];
  for (const floor of floors.toSorted((a, b) => b.bytes - a.bytes || b.untilMs - a.untilMs)) {
    if (floor.untilMs > (kept.at(-1)?.untilMs ?? nowMs)) kept.push(floor);
  }
  // The lowest lasts longest, so it stays.
  return kept.toSpliced(MOST_FLOORS - 1, Math.max(0, kept.length - MOST_FLOORS));
}
