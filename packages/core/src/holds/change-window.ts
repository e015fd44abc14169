import { MINUTE_MS } from '../units/index.ts';

const DAY_NAMES = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const DAY_MINUTES = 24 * 60;
const WEEK_MINUTES = 7 * DAY_MINUTES;
const LONGEST_TEXT = 512;
const HOURS = /^(\d{1,2})(?::(\d\d))?-(\d{1,2})(?::(\d\d))?$/;

interface Span {
  /** The days on which it opens; 0 is Sunday. */
  days: number[];
  opensMinute: number;
  lengthMinutes: number;
}

interface Word {
  text: string;
  commasBefore: number;
}

export interface ChangeWindow {
  spans: Span[];
  timeZone: string;
}

/** Reads `Mon-Fri 22:00-06:00 Europe/Berlin; Sat,Sun`. Throws a RangeError that names the bad part. */
export function parseChangeWindow(text: string): ChangeWindow {
  if (text.length > LONGEST_TEXT) throw new RangeError(`it is longer than ${LONGEST_TEXT} characters`);
  const spans: Span[] = [];
  const zones = new Set<string>();
  for (const part of text.split(/[;\n]/).flatMap(splitAtCommas)) {
    const words = part
      .split(',')
      .flatMap((piece, commasBefore) => wordsOf(piece).map((word) => ({ text: word, commasBefore })));
    const times = words.filter((word) => daysOf(word.text) ?? HOURS.test(word.text));
    for (const word of words) if (!times.includes(word)) zones.add(zoneNamed(word.text));
    spans.push(...pairsIn(times).flatMap(spansOf));
  }
  if (spans.length === 0) throw new RangeError('it names no days and no hours');
  if (zones.size > 1) throw new RangeError(`it names several time zones: ${[...zones].join(', ')}`);
  return { spans, timeZone: [...zones][0] ?? 'UTC' };
}

function wordsOf(text: string): string[] {
  return text.replace(/\s*[-–]\s*/g, '-').match(/[^\s,]+/g) ?? [];
}

/** A comma also parts days, so it parts spans only where both its sides have days and hours. */
function splitAtCommas(part: string): string[] {
  const pieces = part.split(',');
  const areWhole = pieces
    .map(wordsOf)
    .map((words) => words.some(daysOf) && words.some((word) => HOURS.test(word)));
  return pieces
    .map((piece, index) => piece + (areWhole[index] && areWhole[index + 1] ? ';' : ','))
    .join('')
    .split(';');
}

/** `Mon-Fri 22-6 Sat 0-24` is two spans, as when YAML has folded their lines. Days or hours that are left over join the last. */
function pairsIn(words: readonly Word[]): string[][] {
  const runs: Word[][] = [];
  for (const word of words) {
    const run = runs.at(-1);
    if (run?.some((other) => HOURS.test(other.text) === HOURS.test(word.text))) run.push(word);
    else runs.push([word]);
  }
  const pairs: string[][] = [];
  while (runs.length > 0) {
    if (runs.length === 3) requireOneReading(runs);
    pairs.push(textsOf(runs.splice(0, runs.length === 3 ? 3 : 2).flat()));
  }
  return pairs;
}

/**
 * A list that touches both its neighbours might be parted anywhere, and giving it to both could open the window in working hours.
 * Two spans are likelier too where it lists hours, or where `0-24` would swallow the hours on its other side.
 */
function requireOneReading([before = [], list = [], after = []]: readonly Word[][]): void {
  const touch = (left: Word[], right: Word[]): boolean =>
    left.at(-1)?.commasBefore === right[0]?.commasBefore;
  const isHours = ({ text }: Word): boolean => HOURS.test(text);
  const isAllDay = (word: Word): boolean => isHours(word) && hoursOf(word.text).lengthMinutes === DAY_MINUTES;
  const isSuspect = list.some(isHours) || [...before, ...after].some(isAllDay);
  if (list.length > 1 && (isSuspect || (touch(before, list) && touch(list, after))))
    throw new RangeError(`"${textsOf(list).join(',')}" could go with either side: put ; between the spans`);
}

function textsOf(words: readonly Word[]): string[] {
  return words.map(({ text }) => text);
}

function spansOf(words: readonly string[]): Span[] {
  const days = words.flatMap((word) => daysOf(word) ?? []);
  const hours = words.filter((word) => HOURS.test(word));
  return (hours.length > 0 ? hours : ['0-24']).map((range) => ({
    days: days.length > 0 ? days : [...DAY_NAMES.keys()],
    ...hoursOf(range),
  }));
}

/** `nowMs` itself while the window is open. */
export function nextOpeningMs(window: ChangeWindow, nowMs: number): number {
  let atMs = nowMs;
  // A change of the clocks on the way makes a jump land an hour off, so look again after each.
  for (let jumps = 0; jumps < 3; jumps++) {
    const minutes = minutesUntilOpen(window, atMs);
    if (minutes === 0) break;
    const landedMs = atMs - (atMs % MINUTE_MS) + minutes * MINUTE_MS;
    const clockMinutes = minuteOfWeek(landedMs, window.timeZone) - minuteOfWeek(atMs, window.timeZone);
    const gainedMinutes = modulo(clockMinutes - minutes + DAY_MINUTES, WEEK_MINUTES) - DAY_MINUTES;
    const earlierMs = landedMs - gainedMinutes * MINUTE_MS;
    atMs = gainedMinutes > 0 && minutesUntilOpen(window, earlierMs) === 0 ? earlierMs : landedMs;
  }
  return atMs;
}

function minutesUntilOpen({ spans, timeZone }: ChangeWindow, atMs: number): number {
  const minute = minuteOfWeek(atMs, timeZone);
  const waits = spans.flatMap(({ days, opensMinute, lengthMinutes }) =>
    days.map((day) => {
      const sinceOpening = modulo(minute - day * DAY_MINUTES - opensMinute, WEEK_MINUTES);
      return sinceOpening < lengthMinutes ? 0 : WEEK_MINUTES - sinceOpening;
    }),
  );
  return Math.min(...waits);
}

function daysOf(word: string): number[] | undefined {
  const ends = word
    .toLowerCase()
    .split('-')
    .map((name) => (name.length < 3 ? -1 : DAY_NAMES.findIndex((day) => day.startsWith(name))));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) return undefined;
  return Array.from({ length: modulo(last - first, 7) + 1 }, (_, offset) => (first + offset) % 7);
}

function hoursOf(range: string): Omit<Span, 'days'> {
  const [, ...digits] = HOURS.exec(range) ?? [];
  const [fromHour = 0, fromMinute = 0, toHour = 0, toMinute = 0] = digits.map((part) => Number(part ?? 0));
  const opensMinute = fromHour * 60 + fromMinute;
  const closesMinute = toHour * 60 + toMinute;
  if (fromMinute > 59 || toMinute > 59 || opensMinute >= DAY_MINUTES || closesMinute > DAY_MINUTES) {
    throw new RangeError(`"${range}" is not within 00:00-24:00`);
  }
  if (opensMinute === closesMinute) throw new RangeError(`"${range}" closes as it opens`);
  return { opensMinute, lengthMinutes: modulo(closesMinute - opensMinute, DAY_MINUTES) || DAY_MINUTES };
}

// Making a formatter is slow, and there are only a few hundred zones.
const clocks = new Map<string, Intl.DateTimeFormat>();

function clockIn(timeZone: string): Intl.DateTimeFormat {
  const key = timeZone.toLowerCase();
  const fields = { weekday: 'long', hour: 'numeric', minute: 'numeric', hourCycle: 'h23' } as const;
  const clock = clocks.get(key) ?? new Intl.DateTimeFormat('en-US', { timeZone, ...fields });
  clocks.set(key, clock);
  return clock;
}

function zoneNamed(word: string): string {
  // `Intl` takes it for Dhaka.
  if (word.toUpperCase() === 'BST') return 'Europe/London';
  try {
    return clockIn(word).resolvedOptions().timeZone;
  } catch (cause) {
    throw new RangeError(`"${word}" is not a day, a range of hours or a time zone`, { cause });
  }
}

function minuteOfWeek(atMs: number, timeZone: string): number {
  const parts = clockIn(timeZone).formatToParts(atMs);
  const field = (name: string): string => parts.find(({ type }) => type === name)?.value ?? '';
  const day = DAY_NAMES.indexOf(field('weekday').toLowerCase());
  return day * DAY_MINUTES + Number(field('hour')) * 60 + Number(field('minute'));
}

function modulo(value: number, divisor: number): number {
  return ((value % divisor) + divisor) % divisor;
}
