import { SLOTS_PER_DAY } from './slot.ts';

/** Today, a weekend, and the two days before it. */
export const REPEAT_DAYS = 5;
/** Today, and enough to span a weekend of three days. */
const HELD_DAYS = 4;
/** Two runs of a job that comes every fourth day. Its peaks stand well above the level, and are much alike. */
const JOB = { days: 9, leastRise: 0.3, leastLikeness: 0.93 };

/** `rise` is the most that usage stood above the level of its time. */
export interface MemoryDay {
  peak: number;
  rise: number;
}

/** The peak of work that runs on some days only, or 0 when none shows. The day under way comes first. */
export function jobPeak(days: readonly MemoryDay[]): number {
  let [highest, second] = [0, 0];
  for (let age = 0; age < JOB.days; age++) {
    const day = days[age];
    if (!day || day.rise < JOB.leastRise * day.peak) continue;
    second = Math.max(second, Math.min(highest, day.peak));
    highest = Math.max(highest, day.peak);
  }
  return second >= JOB.leastLikeness * highest ? highest : 0;
}

/**
 * What usage may go back to: a job's peak, a peak that it reached on two recent days, or a level that it held on one.
 * The level falls over a weekend, and Monday would find no room.
 */
export function recentHigh(days: readonly MemoryDay[], slotsSeen: number): number {
  let [highest, high] = [0, jobPeak(days)];
  for (let age = 0; age < REPEAT_DAYS; age++) {
    const peak = days[age]?.peak ?? 0;
    // The first day's level begins at its first slot, which may be a start-up's peak.
    const isLevelKnown = age < HELD_DAYS && (age + 1) * SLOTS_PER_DAY <= slotsSeen;
    const held = isLevelKnown ? peak - (days[age]?.rise ?? 0) : 0;
    high = Math.max(high, held, Math.min(highest, peak));
    highest = Math.max(highest, peak);
  }
  return high;
}
