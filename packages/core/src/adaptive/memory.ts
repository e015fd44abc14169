import { DAY_MS, HOUR_MS } from '../units/index.ts';
import { jobPeak, recentHigh, type MemoryDay } from './memory-returns.ts';
import { rateFor, SLOTS_PER_DAY, smoothed } from './slot.ts';
import type { Caution } from './tuning.ts';

const LEVEL_RATE = rateFor(12 * HOUR_MS);
const JITTER_RATE = rateFor(DAY_MS);
/** Two of each weekday. */
const DAYS_KEPT = 15;
const fading = (halfLifeDays: number): number[] =>
  Array.from({ length: DAYS_KEPT }, (_, age) => 2 ** (-Math.max(0, age - 0.5) / halfLifeDays));
const WORST_DAY_WEIGHTS = fading(5);
const SPREAD_WEIGHTS = fading(10);
/** Rises below this share of the level are noise, however much they differ. */
const LEAST_RISE = 0.01;
/** A few very unequal days do not justify more than this multiple of the worst. */
const MOST_BEYOND_WORST = 1.4;
/** How many standard deviations a bad day lies above the usual one. */
const BAD_DAY_DEVIATIONS = 0.95;
/** In levels. A calm past is too short to rule out a small spike. */
const LEAST_HEADROOM = 0.03;
const TODAYS_PEAK_FACTOR = 1.05;
/** Headroom is this much larger after one day, half as much after two, and so on. */
const YOUTH_MARGIN = 0.4;
/**
 * Restless memory spikes again where calm memory does not. So jitter above `calm` keeps room for the tallest
 * rise, unfaded: `gain` times the jitter, in levels. Steps count up to `largestStep`, so a spike is not jitter.
 */
const RESTLESS = { calm: 0.003, largestStep: 0.02, gain: 85, mostBeyondTallest: 1.1 };
/** Usage above the level may be on its way up: by `share` of its lead, which counts up to `mostLead` levels. */
const CLIMB = { margin: 0.02, share: 0.4, mostLead: 0.3 };

/**
 * Memory has one model, not an ensemble: overruns are so rare that scores could not tell models apart, and too
 * costly to learn from. It never follows the time of day.
 */
export interface MemoryHistory {
  slotsSeen: number;
  level: number;
  /** The peak of the last slot; 0 when unknown. */
  latest: number;
  /** The usual step from one slot to the next, as a share of usage. */
  jitter: number;
  /** The day under way first. */
  days: MemoryDay[];
}

export function newMemoryHistory(): MemoryHistory {
  return {
    slotsSeen: 0,
    level: 0,
    latest: 0,
    jitter: 0,
    days: Array.from({ length: DAYS_KEPT }, () => ({ peak: 0, rise: 0 })),
  };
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
  const { slotsSeen, level, latest, jitter } = history;
  const step = Math.min(RESTLESS.largestStep, Math.abs(bytes - latest) / Math.max(1, bytes, latest));
  if (slotsSeen > 0) history.jitter = smoothed(jitter, step, Math.max(JITTER_RATE, 1 / slotsSeen), slots);
  history.level = smoothed(level, bytes, Math.max(LEVEL_RATE, 1 / (slotsSeen + 1)), slots);
  history.latest = bytes;
  history.slotsSeen += slots;
  if (Math.floor(history.slotsSeen / SLOTS_PER_DAY) > day) {
    history.days = [{ peak: 0, rise: 0 }, ...history.days.slice(0, -1)];
    notePeak(history, bytes);
  }
}

/** How far usage rises above the level. */
interface Rises {
  today: number;
  tallest: number;
  /** The tallest, once each has faded with its age. */
  worst: number;
  /** Above the usual day, on a log scale: peaks that vary get more room than peaks that repeat. */
  bad: number;
}

export function risesOf({ slotsSeen, level, days }: MemoryHistory): Rises {
  const noise = LEAST_RISE * Math.max(1, level);
  const rises = { today: 0, tallest: 0, worst: 0, bad: 0 };
  const logs = { sum: 0, squares: 0, weights: 0 };
  for (let age = 0; age < DAYS_KEPT && age * SLOTS_PER_DAY <= slotsSeen; age++) {
    // A step up stops counting as a rise once the level has caught up with it.
    const rise = Math.max(0, Math.min(days[age]?.rise ?? 0, (days[age]?.peak ?? 0) - level));
    rises.tallest = Math.max(rises.tallest, rise);
    rises.worst = Math.max(rises.worst, rise * (WORST_DAY_WEIGHTS[age] ?? 0));
    if (age === 0) {
      rises.today = rise;
      continue;
    }
    const weight = SPREAD_WEIGHTS[age] ?? 0;
    const logRise = Math.log(rise + noise);
    logs.sum += weight * logRise;
    logs.squares += weight * logRise * logRise;
    logs.weights += weight;
  }
  const mean = logs.sum / logs.weights;
  const deviation = Math.sqrt(Math.max(0, logs.squares / logs.weights - mean * mean));
  // The days without a job would pass for peaks that vary.
  const most = (jobPeak(days) > 0 ? 1 : MOST_BEYOND_WORST) * rises.worst;
  rises.bad =
    logs.weights === 0 ? rises.worst : Math.min(Math.exp(mean + BAD_DAY_DEVIATIONS * deviation), most);
  return rises;
}

/** `openPeak` is the highest sample of the slot under way. */
export function memoryNeed(
  history: MemoryHistory,
  openPeak: number,
  { levelMargin, peakFactor }: Caution,
): number {
  const { today, tallest, worst, bad } = risesOf(history);
  const level = Math.max(1, history.level);
  const youth = 1 + (YOUTH_MARGIN * SLOTS_PER_DAY) / history.slotsSeen;
  const forPeaks = peakFactor * youth * Math.cbrt(worst * bad * bad);
  const forSpikes = Math.min(
    RESTLESS.gain * (history.jitter - RESTLESS.calm) * level,
    RESTLESS.mostBeyondTallest * tallest,
  );
  // Whatever earlier days say, today's peak is covered in full.
  const headroom = Math.max(forPeaks, forSpikes, TODAYS_PEAK_FACTOR * today, LEAST_HEADROOM * level);

  const usage = Math.max(history.latest, openPeak);
  const lead = Math.min(Math.max(0, usage - level), CLIMB.mostLead * level);
  const forClimb = usage * (1 + levelMargin + CLIMB.margin) + CLIMB.share * lead;
  const forReturn = recentHigh(history.days, history.slotsSeen) * (1 + levelMargin / 2);
  return Math.max(level * (1 + levelMargin) + headroom, forClimb, forReturn);
}
