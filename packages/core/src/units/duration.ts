export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: SECOND_MS,
  m: MINUTE_MS,
  h: HOUR_MS,
  d: DAY_MS,
  w: 7 * DAY_MS,
  y: 365 * DAY_MS,
};
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h|d|w|y)/gy;
const LONGEST_TEXT = 64;

/** Reads Go's durations (`1h30m`, `1.5h`) and Prometheus's (`8d`, `1w`), as milliseconds. */
export function tryParseDuration(text: string): number | undefined {
  if (text.length > LONGEST_TEXT) return undefined;
  const unsigned = text.trim().replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  const parts = [...unsigned.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== unsigned) return undefined;
  const total = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  return text.trim().startsWith('-') && total > 0 ? -total : total;
}

export function parseDuration(text: string): number {
  const durationMs = tryParseDuration(text);
  if (durationMs === undefined) {
    const shown = JSON.stringify(text.slice(0, LONGEST_TEXT));
    throw new RangeError(`${shown} is not a duration: write one like 90s, 1h30m or 8d`);
  }
  return durationMs;
}

/** The two largest units, for people: `1d3h`, `10m`, `250ms`. */
export function readableDuration(durationMs: number): string {
  const units = [
    ['d', DAY_MS],
    ['h', HOUR_MS],
    ['m', MINUTE_MS],
    ['s', SECOND_MS],
  ] as const;
  if (durationMs < 0) return `-${readableDuration(-durationMs)}`;
  const first = units.findIndex(([, unitMs]) => durationMs >= unitMs);
  if (first < 0) return durationMs === 0 ? '0s' : `${Math.ceil(durationMs)}ms`;
  let restMs = durationMs;
  let text = '';
  for (const [unit, unitMs] of units.slice(first, first + 2)) {
    if (restMs >= unitMs) text += `${Math.floor(restMs / unitMs)}${unit}`;
    restMs %= unitMs;
  }
  return text;
}
