import { MINUTE_MS } from '@snug/core/units';
import { errorAt, quoted } from './trace.ts';

const ISO_TIME =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ]+(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?)? ?(?:Z|UTC|GMT|([+-])(\d\d):?(\d\d)?(?: UTC)?)?$/i;
// JavaScript's own form, in which Google Cloud Monitoring exports.
const SCRIPT_TIME = /^\w{3} (\w{3}) (\d\d) (\d{4}) (\d\d:\d\d:\d\d) GMT([+-]\d{4})(?: \(.*\))?$/;
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
// ISO 8601 without its marks. As Unix time, twelve such digits would be in 1976.
const BASIC_TIME = /^(20\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)?(Z|[+-]\d\d(?::?\d\d)?)?$/i;
const TWELVE_HOUR_CLOCK = /(?<=[T ])(0?[1-9]|1[0-2])(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap])m\b/i;
const EPOCH = /^\d+(?:\.\d*)?(?:e\+?\d+)?$/i;
const GROUPED_EPOCH = /^\d{1,3}([.,' ])\d{3}(?:\1\d{3}){2,}$/;
// As seconds this is the year 5138, and as milliseconds 1973, so the size tells the unit.
const MOST_EPOCH_SECONDS = 1e11;
// The years 2009 to 2064.
const DAY_NUMBERS = { first: 40_000, last: 60_000 };
const LATEST_MS = Date.UTC(2200, 0);
export const TIME_CURE = 'write 2025-01-31T12:00:00Z, or Unix seconds';

/** Reads Unix time in seconds down to nanoseconds, or ISO 8601. A time without a zone is UTC. */
export function parseTimeMs(text: string, statedScale: number | undefined, line: number): number {
  const digits = GROUPED_EPOCH.test(text) ? text.replace(/\D/g, '') : text.replace(',', '.');
  const isCount = EPOCH.test(digits) && !(statedScale === undefined && isBasicTime(text));
  const timeMs = isCount ? epochMs(Number(digits), statedScale) : isoMs(asIso(text));
  if (timeMs >= 0 && timeMs < LATEST_MS) return timeMs;
  throw errorAt(line, `${quoted(text)} is not a time: ${TIME_CURE}`);
}

/** Whether a cell is meant as a time, well written or not. */
export function startsLikeTime(text: string): boolean {
  return /^\d/.test(text) || SCRIPT_TIME.test(text);
}

/** `half` is the `a` of AM or the `p` of PM. */
export function hourOfDay(hour: string, half: string): number {
  return (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0);
}

function isBasicTime(text: string): boolean {
  return BASIC_TIME.test(text) && !Number.isNaN(isoMs(asIso(text)));
}

function asIso(text: string): string {
  const [, month, day, year, clock, zone] = SCRIPT_TIME.exec(text) ?? [];
  if (month) return `${year}-${MONTHS.indexOf(month.toLowerCase()) + 1}-${day}T${clock}${zone}`;
  const basic = BASIC_TIME.exec(text);
  if (basic)
    return `${basic.slice(1, 4).join('-')}T${basic[4]}:${basic[5]}:${basic[6] ?? '00'}${basic[7] ?? ''}`;
  return text.replace(
    TWELVE_HOUR_CLOCK,
    (_, hour: string, rest: string, half: string) => `${hourOfDay(hour, half)}${rest}`,
  );
}

/** Whether times that were read as Unix seconds are a spreadsheet's count of days. */
export function areDayNumbers(timesMs: readonly number[]): boolean {
  const [firstMs = 0] = timesMs;
  const isNear = (timeMs: number): boolean => Math.abs(timeMs - firstMs) <= timesMs.length * 1000;
  const isDay = (timeMs: number): boolean =>
    timeMs / 1000 > DAY_NUMBERS.first && timeMs / 1000 < DAY_NUMBERS.last;
  return timesMs.length > 1 && timesMs.every((timeMs) => isDay(timeMs) && isNear(timeMs));
}

/** What to do about one time with two values, in a file whose times look like `example`. */
export function cureForRepeat(example: string, isAtStart: boolean): string {
  const usual = 'keep one container to a file';
  if (/^\d[.,]\d{1,8}e/i.test(example))
    return `a spreadsheet rounded the times, as in ${quoted(example)}, so use the file as it was exported`;
  // Several containers clash from the first sample on.
  const mayBeLocal = !isAtStart && /^[^T ]+[T ]+[\d:.,]+$/i.test(example);
  return mayBeLocal ? `export the times in UTC if the clocks went back then, or else ${usual}` : usual;
}

function epochMs(count: number, statedScale: number | undefined): number {
  if (count < MOST_EPOCH_SECONDS) return Math.round(count * (statedScale ?? 1000));
  const perMs = [1, 1e3].find((divisor) => count / divisor < MOST_EPOCH_SECONDS * 1000) ?? 1e6;
  return Math.round(count / perMs);
}

/** NaN for any other text, and for a day that does not exist. */
export function isoMs(text: string): number {
  const match = ISO_TIME.exec(text);
  if (!match) return NaN;
  const field = (index: number): number => Number(match[index]?.replace(',', '.') ?? 0);
  const date = new Date(Date.UTC(field(1), field(2) - 1, field(3), field(4), field(5)));
  // Date rolls 30 February over into March.
  const exists = date.getUTCMonth() === field(2) - 1 && field(4) < 24 && field(5) < 60 && field(6) < 61;
  const zoneMs = (match[7] === '-' ? -1 : 1) * (field(8) * 60 + field(9)) * MINUTE_MS;
  return exists ? date.getTime() + Math.round(field(6) * 1000) - zoneMs : NaN;
}
