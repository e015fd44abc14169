import { formatTime, parseTime, type CheckpointStatus, type HistogramCheckpoint } from '../api/index.ts';
import { LAST_BUCKET } from './buckets.ts';
import type { HistogramWeights } from './histogram.ts';

const VERSION = 'v3';
const HEAVIEST_STORED_WEIGHT = 10_000;
// A hundred half-lives of decay make 2^100 of a weight. Far beyond that, sums would overflow.
const LARGEST_TOTAL_WEIGHT = 1e60;

/** The part of a container's history that upstream's schema holds. */
export interface StoredUsage {
  cpu: HistogramWeights;
  memory: HistogramWeights;
  firstSampleMs: number | undefined;
  lastSampleMs: number | undefined;
  sampleCount: number;
}

export function formatCheckpointStatus(usage: StoredUsage, nowMs: number): CheckpointStatus {
  return {
    version: VERSION,
    lastUpdateTime: formatTime(nowMs),
    firstSampleStart: timeOrNull(usage.firstSampleMs),
    lastSampleStart: timeOrNull(usage.lastSampleMs),
    totalSamplesCount: Math.round(usage.sampleCount),
    cpuHistogram: formatHistogram(usage.cpu),
    memoryHistogram: formatHistogram(usage.memory),
  };
}

/** Throws a RangeError that names the field when the status cannot be trusted. */
export function parseCheckpointStatus(status: CheckpointStatus | null | undefined): StoredUsage {
  if (status?.version !== VERSION) throw new RangeError(`status.version is not ${VERSION}`);
  return {
    cpu: parseHistogram(status.cpuHistogram, 'cpuHistogram'),
    memory: parseHistogram(status.memoryHistogram, 'memoryHistogram'),
    firstSampleMs: storedTime(status.firstSampleStart),
    lastSampleMs: storedTime(status.lastSampleStart),
    sampleCount: numberUpTo(Number.MAX_SAFE_INTEGER, status.totalSamplesCount ?? 0, 'totalSamplesCount'),
  };
}

function formatHistogram({ weights, total, referenceMs }: HistogramWeights): HistogramCheckpoint {
  const scale = HEAVIEST_STORED_WEIGHT / Math.max(...weights.map(([, weight]) => weight));
  const stored = weights
    .map(([bucket, weight]) => [bucket, Math.round(weight * scale)] as const)
    .filter(([, weight]) => weight > 0);
  const referenceTimestamp = timeOrNull(referenceMs);
  if (stored.length === 0) return { referenceTimestamp };
  return { referenceTimestamp, bucketWeights: Object.fromEntries(stored), totalWeight: total };
}

function parseHistogram(stored: HistogramCheckpoint | null | undefined, field: string): HistogramWeights {
  const total = numberUpTo(LARGEST_TOTAL_WEIGHT, stored?.totalWeight ?? 0, `${field}.totalWeight`);
  const weights = Object.entries(stored?.bucketWeights ?? {}).map(([key, weight]): [number, number] => {
    if (!/^\d{1,3}$/.test(key) || Number(key) > LAST_BUCKET) {
      throw new RangeError(
        `status.${field} has bucket ${JSON.stringify(key.slice(0, 16))}, outside 0 to 175`,
      );
    }
    return [Number(key), numberUpTo(2 ** 32, weight, `${field}.bucketWeights.${key}`)];
  });
  const sum = weights.reduce((soFar, [, weight]) => soFar + weight, 0);
  const referenceMs = storedTime(stored?.referenceTimestamp);
  if (sum < 1) return { weights: [], total: 0, referenceMs };
  return { weights: weights.map(([bucket, weight]) => [bucket, weight * (total / sum)]), total, referenceMs };
}

function numberUpTo(most: number, value: unknown, field: string): number {
  if (typeof value === 'number' && value >= 0 && value <= most) return value;
  throw new RangeError(`status.${field} is not a number from 0 to ${most}`);
}

/** Go writes an unset time as null, or as year 1. */
function storedTime(text: unknown): number | undefined {
  const epochMs = typeof text === 'string' ? parseTime(text) : undefined;
  return epochMs !== undefined && epochMs >= 0 ? epochMs : undefined;
}

function timeOrNull(epochMs: number | undefined): string | null {
  return epochMs === undefined ? null : formatTime(epochMs);
}
