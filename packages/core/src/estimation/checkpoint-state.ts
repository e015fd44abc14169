import { parseJson } from '../api/index.ts';
import { RESOURCES } from '../units/index.ts';
import { MOST_FLOORS, type MemoryFloor, type OomEvidence } from './oom-evidence.ts';
import { RESIZE_COSTS, type ResizeCost } from './resize-cost.ts';
import { DEFAULT_SETTINGS, type EstimationSettings } from './settings.ts';

export const STATE_VERSION = 1;

export type OpenInterval = [pod: string, endMs: number, usagePeak: number, oomPeak: number];

/** The JSON in a checkpoint's annotation. */
export interface CheckpointState {
  version: typeof STATE_VERSION;
  /** The status that this was written with. A writer that knows nothing of the annotation leaves it behind. */
  lastUpdateTime: string;
  /** The workload whose history this is. */
  targetName: string;
  /** With these two, a reader that lacks the recommender's flags gets the same figures. */
  settings: EstimationSettings;
  floorShare: number;
  wasInTemplate: boolean;
  restartsOnResize: boolean;
  restartsForMemoryOnly?: true;
  resizeCost?: ResizeCost;
  resizeRefusedAtMs?: number;
  openIntervals: OpenInterval[];
  oom: OomEvidence;
  strategy?: { name: string; state: unknown };
}

type Shape = Record<string, unknown>;

const isShape = (value: unknown): value is Shape => typeof value === 'object' && value !== null;
const isAmount = (value: unknown): value is number =>
  typeof value === 'number' && value >= 0 && value < 2 ** 63;
const hasAmounts = (value: unknown, ...fields: string[]): value is Shape =>
  isShape(value) && fields.every((field) => isAmount(value[field]));

function isLike(example: object, value: unknown): boolean {
  if (!isShape(value)) return false;
  return Object.entries(example).every(([field, expected]: [string, unknown]) => {
    if (isShape(expected)) return isLike(expected, value[field]);
    return typeof expected === 'number' ? isAmount(value[field]) : typeof value[field] === typeof expected;
  });
}

function isSettings(value: unknown): value is EstimationSettings {
  if (!isLike(DEFAULT_SETTINGS, value)) return false;
  const settings = value as EstimationSettings;
  const durationsMs = RESOURCES.flatMap((name) => [
    settings[name].halfLifeMs,
    settings[name].confidenceIntervalMs,
  ]);
  return [...durationsMs, settings.memoryIntervalMs, settings.timeScale].every((divisor) => divisor >= 1);
}

function isAmountIfAny(value: unknown): boolean {
  return value === undefined || isAmount(value);
}

function isFloor(value: unknown): value is MemoryFloor {
  return (
    hasAmounts(value, 'bytes', 'failedBytes', 'untilMs') &&
    [value.renewedFromBytes, value.killedAtBytes].every(isAmountIfAny) &&
    (value.cause === 'kill' || value.cause === 'shrink')
  );
}

export function areFloors(value: unknown): value is MemoryFloor[] {
  return Array.isArray(value) && value.length <= MOST_FLOORS && value.every(isFloor);
}

function isOomEvidence(value: unknown): value is OomEvidence {
  if (!isShape(value)) return false;
  return (
    areFloors(value.floors) &&
    isAmountIfAny(value.requestBytes) &&
    (value.killedSize === undefined || hasAmounts(value.killedSize, 'requestBytes', 'limitBytes')) &&
    (value.lastKill === undefined ||
      (hasAmounts(value.lastKill, 'timeMs', 'requestBytes') && isAmountIfAny(value.lastKill.limitBytes))) &&
    (value.shrink === undefined || hasAmounts(value.shrink, 'timeMs', 'fromBytes'))
  );
}

function isOpenInterval(value: unknown): value is OpenInterval {
  return (
    Array.isArray(value) &&
    value.length === 4 &&
    typeof value[0] === 'string' &&
    value.slice(1).every(isAmount)
  );
}

/** Undefined for text that is absent, damaged or of another version. The status is still good without it. */
export function parseCheckpointState(text: string | undefined): CheckpointState | undefined {
  const value = parseJson(text);
  const isState =
    isShape(value) &&
    value.version === STATE_VERSION &&
    isLike(
      { lastUpdateTime: '', targetName: '', floorShare: 1, wasInTemplate: true, restartsOnResize: true },
      value,
    ) &&
    Number(value.floorShare) >= 1 &&
    isSettings(value.settings) &&
    Array.isArray(value.openIntervals) &&
    value.openIntervals.every(isOpenInterval) &&
    isOomEvidence(value.oom) &&
    (value.strategy === undefined || isLike({ name: '' }, value.strategy));
  if (!isState) return undefined;
  // Neither is worth the loss of the rest.
  if (!RESIZE_COSTS.includes(value.resizeCost as ResizeCost)) delete value.resizeCost;
  if (!isAmount(value.resizeRefusedAtMs)) delete value.resizeRefusedAtMs;
  return value as unknown as CheckpointState;
}
