import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { formatTime, parseTime, type Pod, type Vpa } from '../api/index.ts';
import { DAY_MS, tryParseDuration } from '../units/index.ts';
import { nextOpeningMs, parseChangeWindow } from './change-window.ts';

const { changeWindow, learningPeriod, newPodFirst, oomBypassesWindow, paused, skipUpdates } =
  UPDATER_ANNOTATIONS;
const LONGEST_LEARNING_MS = 3650 * DAY_MS;
// As long as a full history. A slip on an older VPA must not send its pods back to their template.
const UNREADABLE_LEARNING_MS = 8 * DAY_MS;

export interface UserHold {
  reason: 'UpdateAnnotationInvalid' | 'Paused' | 'Learning' | 'OutsideChangeWindow';
  message: string;
  untilMs?: number;
  /** The cure for an OOM kill goes ahead all the same. */
  yieldsToOom?: boolean;
}

/** What the VPA's own annotations say against an update now. An unreadable one holds everything. */
export function userHoldOf(vpa: Vpa, nowMs: number): UserHold | undefined {
  const annotations = vpa.metadata.annotations;
  if (!annotations) return undefined;
  for (const { key } of [newPodFirst, oomBypassesWindow]) {
    if (key in annotations && switchOf(annotations[key]) === undefined) {
      return invalid(key, 'write true or false');
    }
  }
  return pauseOf(annotations[paused.key], nowMs) ?? learningOf(vpa, nowMs) ?? closedWindowOf(vpa, nowMs);
}

/** Undefined when the VPA has no readable learning period. */
export function learningEndsMs({ metadata }: Vpa): number | undefined {
  const text = metadata.annotations?.[learningPeriod.key];
  const periodMs = text === undefined ? undefined : tryParseDuration(text.toLowerCase().replace(/\s/g, ''));
  if (periodMs === undefined || periodMs < 0 || periodMs > LONGEST_LEARNING_MS) return undefined;
  return (parseTime(metadata.creationTimestamp) ?? 0) + periodMs;
}

/** While it learns, a VPA is as good as `Off`. */
export function forNewPods(vpa: Vpa, nowMs: number): Vpa {
  const { annotations, creationTimestamp } = vpa.metadata;
  if (annotations?.[learningPeriod.key] === undefined) return vpa;
  const endsMs = learningEndsMs(vpa) ?? (parseTime(creationTimestamp) ?? 0) + UNREADABLE_LEARNING_MS;
  return nowMs < endsMs ? { ...vpa, spec: { ...vpa.spec, updatePolicy: { updateMode: 'Off' } } } : vpa;
}

export function wantsNewPodFirst(vpa: Vpa): boolean {
  return switchOf(vpa.metadata.annotations?.[newPodFirst.key]) === true;
}

/** Any value but a plain no opts out: whoever wrote it did not want the pod touched. */
export function hasOptedOut(pod: Pod): boolean {
  const text = pod.metadata.annotations?.[skipUpdates.key];
  return text !== undefined && switchOf(text) !== false;
}

function pauseOf(text: string | undefined, nowMs: number): UserHold | undefined {
  if (text === undefined || switchOf(text) === false) return undefined;
  if (switchOf(text)) return { reason: 'Paused', message: `Updates are paused by ${paused.key}.` };
  const untilMs = timeOf(text);
  if (untilMs === undefined) return invalid(paused.key, `write true, or a time like ${paused.example}`);
  if (nowMs >= untilMs) return undefined;
  return { reason: 'Paused', message: `Updates are paused until ${formatTime(untilMs)}.`, untilMs };
}

function learningOf(vpa: Vpa, nowMs: number): UserHold | undefined {
  if (vpa.metadata.annotations?.[learningPeriod.key] === undefined) return undefined;
  const untilMs = learningEndsMs(vpa);
  if (untilMs === undefined) return invalid(learningPeriod.key, 'write a duration like 12h or 3d');
  if (nowMs >= untilMs) return undefined;
  return { reason: 'Learning', message: `The learning period ends at ${formatTime(untilMs)}.`, untilMs };
}

function closedWindowOf({ metadata: { annotations = {} } }: Vpa, nowMs: number): UserHold | undefined {
  const text = annotations[changeWindow.key];
  if (text === undefined) return undefined;
  try {
    const untilMs = nextOpeningMs(parseChangeWindow(text), nowMs);
    if (untilMs <= nowMs) return undefined;
    return {
      reason: 'OutsideChangeWindow',
      message: `The change window opens at ${formatTime(untilMs)}.`,
      untilMs,
      yieldsToOom: switchOf(annotations[oomBypassesWindow.key]) !== false,
    };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return invalid(changeWindow.key, `${error.message}. Write one like "${changeWindow.example}"`);
  }
}

function invalid(key: string, cure: string): UserHold {
  return { reason: 'UpdateAnnotationInvalid', message: `Annotation ${key} cannot be read: ${cure}.` };
}

function switchOf(text: string | undefined): boolean | undefined {
  const word = text?.trim().toLowerCase() ?? '';
  if (['true', 'yes', 'on', '1'].includes(word)) return true;
  return ['false', 'no', 'off', '0'].includes(word) ? false : undefined;
}

/** A date, or a date and time. Without an offset it is UTC, wherever the updater runs. */
function timeOf(text: string): number | undefined {
  const match = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*) ?(Z|[+-]\d\d:\d\d)?)?$/i.exec(text.trim());
  if (!match) return undefined;
  const [, date, time = '00:00', offset = 'Z'] = match;
  return parseTime(`${date}T${time}${offset.toUpperCase()}`);
}
