import { DAY_MS } from '../../units/index.ts';
import { SLOT_MS } from '../slot.ts';

const BINS = 96;
const BIN_MS = DAY_MS / BINS;
const NEWEST_DAY_SHARE = 0.25;

/** Usage by quarter of an hour of the UTC day, averaged over earlier days. Zero where nothing is known. */
export interface DailyProfile {
  peaks: number[];
  means: number[];
  /** The quarter under way, counted from the epoch. */
  open: { bin: number; peak: number; sum: number; count: number };
}

export function newProfile(): DailyProfile {
  const unknown = (): number[] => Array.from({ length: BINS }, () => 0);
  return { peaks: unknown(), means: unknown(), open: { bin: 0, peak: 0, sum: 0, count: 0 } };
}

const binAt = (timeMs: number): number => Math.floor(timeMs / BIN_MS);

/** `calm` is the usage without its spikes. */
export function addToProfile(profile: DailyProfile, timeMs: number, usage: number, calm: number): void {
  if (binAt(timeMs) !== profile.open.bin) {
    closeBin(profile);
    profile.open = { bin: binAt(timeMs), peak: 0, sum: 0, count: 0 };
  }
  const { open } = profile;
  open.peak = Math.max(open.peak, usage);
  open.sum += calm;
  open.count++;
}

function closeBin({ peaks, means, open }: DailyProfile): void {
  if (open.count === 0) return;
  const index = open.bin % BINS;
  const todaysMean = open.sum / open.count;
  const [peak, mean] = [peaks[index] || open.peak, means[index] || todaysMean];
  // Geometric, so that one day's outlier is soon forgotten.
  peaks[index] = peak * (open.peak / peak) ** NEWEST_DAY_SHARE;
  means[index] = mean + (todaysMean - mean) * NEWEST_DAY_SHARE;
}

/** The highest usage of earlier days, from the next slot until `untilMs`. */
export function usualPeak({ peaks }: DailyProfile, timeMs: number, untilMs: number): number {
  let peak = 0;
  for (let bin = binAt(timeMs + SLOT_MS); bin <= binAt(untilMs); bin++)
    peak = Math.max(peak, peaks[bin % BINS] ?? 0);
  return peak;
}

export function usualMean({ means }: DailyProfile, fromMs: number, untilMs: number): number {
  let sum = 0;
  for (let bin = binAt(fromMs); bin <= binAt(untilMs); bin++) sum += means[bin % BINS] ?? 0;
  return sum / (binAt(untilMs) - binAt(fromMs) + 1);
}

/** How far earlier days rose above their mean of this time, until `untilMs`. */
export function usualClimb({ means }: DailyProfile, timeMs: number, untilMs: number): number {
  const now = means[binAt(timeMs) % BINS] ?? 0;
  let highest = now;
  for (let bin = binAt(timeMs); bin <= binAt(untilMs); bin++)
    highest = Math.max(highest, means[bin % BINS] ?? 0);
  return now === 0 ? 0 : highest - now;
}
