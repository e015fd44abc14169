import { HOUR_MS } from '../units/index.ts';
import { rateFor, SLOTS_PER_DAY, smoothed } from './slot.ts';
import { type Caution } from './tuning.ts';

const LEVEL_RATE = rateFor(14 * HOUR_MS);
/** Two of each weekday. */
export const DAYS_KEPT = 15;
const fading = (halfLifeDays: number): number[] =>
  Array.from({ length: DAYS_KEPT }, (_, age) => 2 ** (-Math.max(0, age - 0.5) / halfLifeDays));
const WORST_DAY_WEIGHTS = fading(14);
const USUAL_DAY_WEIGHTS = fading(4);
/** The rest is the usual day's: a peak that came once gets less room than one that comes daily. */
const WORST_DAY_SHARE = 0.7;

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

/** How far usage rises above the level, on the worst day, on a usual one and so far today. */
export function risesOf({
  slotsSeen,
  level,
  days,
}: MemoryHistory): Record<'worst' | 'usual' | 'today', number> {
  let [worst, today, sum, weights] = [0, 0, 0, 0];
  days.forEach(({ peak, rise: then }, age) => {
    if (age * SLOTS_PER_DAY > slotsSeen) return;
    // A step up stops counting as a rise once the level has caught up with it.
    const rise = Math.max(0, Math.min(then, peak - level));
    worst = Math.max(worst, rise * (WORST_DAY_WEIGHTS[age] ?? 0));
    const weight = age === 0 ? 0 : (USUAL_DAY_WEIGHTS[age] ?? 0);
    if (age === 0) today = rise;
    sum += weight * rise;
    weights += weight;
  });
  // The day under way can only raise the average.
  return { worst, today, usual: Math.max(weights > 0 ? sum / weights : 0, (sum + today) / (weights + 1)) };
}

export function memoryNeed(history: MemoryHistory, { levelMargin, peakFactor }: Caution): number {
  const { worst, usual, today } = risesOf(history);
  const expected = worst > 0 ? usual * (worst / usual) ** WORST_DAY_SHARE : 0;
  // Whatever the averages say, today's peak is covered in full.
  return history.level * (1 + levelMargin) + peakFactor * Math.max(expected, today);
}
