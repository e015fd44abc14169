import { HOUR_MS } from '../units/index.ts';
import { rateFor, SLOTS_PER_DAY, smoothed } from './slot.ts';
import { type Caution } from './tuning.ts';

const LEVEL_RATE = rateFor(6 * HOUR_MS);
/** Two of each weekday. */
const DAYS_KEPT = 15;
const fading = (halfLifeDays: number): number[] =>
  Array.from({ length: DAYS_KEPT }, (_, age) => 2 ** (-Math.max(0, age - 0.5) / halfLifeDays));
const WORST_DAY_WEIGHTS = fading(14);
const SPREAD_WEIGHTS = fading(8);
/** Rises below this share of the level are noise, however much they differ. */
const LEAST_RISE = 0.01;
/** A few very unequal days do not justify more than this multiple of the worst. */
const MOST_BEYOND_WORST = 1.5;
/** Below 1, since small rises are beaten by a larger factor than tall ones. */
const RISE_POWER = 0.96;
const TODAYS_PEAK_FACTOR = 1.05;

/**
 * Memory has one model, not an ensemble: overruns are so rare that scores could not tell models apart, and too
 * costly to learn from. It never follows the time of day.
 */
export interface MemoryHistory {
  slotsSeen: number;
  level: number;
  /** The day under way first. `rise` is the most that usage stood above the level of its time. */
  days: { peak: number; rise: number }[];
}

export function newMemoryHistory(): MemoryHistory {
  return { slotsSeen: 0, level: 0, days: Array.from({ length: DAYS_KEPT }, () => ({ peak: 0, rise: 0 })) };
}

/** Takes each sample as it comes, so that growth need not wait for the slot to close. */
export function notePeak({ slotsSeen, level, days: [today] }: MemoryHistory, bytes: number): void {
  if (!today || slotsSeen === 0) return;
  today.peak = Math.max(today.peak, bytes);
  today.rise = Math.max(today.rise, bytes - level);
}

/** Days are counted in time observed, so a workload that is stopped forgets nothing. */
export function learnLevel(history: MemoryHistory, bytes: number, slots: number): void {
  const day = Math.floor(history.slotsSeen / SLOTS_PER_DAY);
  history.slotsSeen += slots;
  history.level = smoothed(
    history.level,
    bytes,
    Math.max(LEVEL_RATE, 1 / (history.slotsSeen - slots + 1)),
    slots,
  );
  if (Math.floor(history.slotsSeen / SLOTS_PER_DAY) > day) {
    history.days = [{ peak: 0, rise: 0 }, ...history.days.slice(0, -1)];
    notePeak(history, bytes);
  }
}

/**
 * How far usage rises above the level: so far today, on the worst day, and on a bad one. A bad day lies one
 * standard deviation above the usual, on a log scale, so peaks that vary get more room than peaks that repeat.
 */
export function risesOf({
  slotsSeen,
  level,
  days,
}: MemoryHistory): Record<'worst' | 'bad' | 'today', number> {
  const noise = LEAST_RISE * Math.max(1, level);
  let [worst, today, sum, squares, weights] = [0, 0, 0, 0, 0];
  days.forEach(({ peak, rise: then }, age) => {
    if (age * SLOTS_PER_DAY > slotsSeen) return;
    // A step up stops counting as a rise once the level has caught up with it.
    const rise = Math.max(0, Math.min(then, peak - level));
    worst = Math.max(worst, rise * (WORST_DAY_WEIGHTS[age] ?? 0));
    if (age === 0) today = rise;
    const weight = age === 0 ? 0 : (SPREAD_WEIGHTS[age] ?? 0);
    const logRise = Math.log(rise + noise);
    sum += weight * logRise;
    squares += weight * logRise * logRise;
    weights += weight;
  });
  if (weights === 0) return { worst, today, bad: worst };
  const mean = sum / weights;
  const deviation = Math.sqrt(Math.max(0, squares / weights - mean * mean));
  return { worst, today, bad: Math.min(Math.exp(mean + deviation), MOST_BEYOND_WORST * worst) };
}

export function memoryNeed(history: MemoryHistory, { levelMargin, peakFactor }: Caution): number {
  const { worst, bad, today } = risesOf(history);
  const level = Math.max(1, history.level);
  const headroom = peakFactor * level * (Math.sqrt(worst * bad) / level) ** RISE_POWER;
  // Whatever earlier days say, today's peak is covered in full.
  return level * (1 + levelMargin) + Math.max(headroom, TODAYS_PEAK_FACTOR * today);
}
