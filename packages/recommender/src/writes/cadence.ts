import { MINUTE_MS, SECOND_MS } from '@snug/core/units';

export const CHECKPOINT_PERIOD_MS = 10 * MINUTE_MS;
export const STATUS_PERIOD_MS = 30 * MINUTE_MS;

/** A time scale shortens a period, but not to less than 10 s, nor to more than five writes a second in all. */
export function scaledPeriodMs(periodMs: number, timeScale: number, vpaCount: number): number {
  return Math.min(periodMs, Math.max(periodMs / timeScale, 10 * SECOND_MS, vpaCount * 200));
}

/** Whether the VPA's moment in the period, a fraction of it, fell after `sinceMs` and by `nowMs`. */
export function isTurnOf(phase: number, periodMs: number, sinceMs: number, nowMs: number): boolean {
  return Math.floor(nowMs / periodMs - phase) > Math.floor(sinceMs / periodMs - phase);
}

/** The budget for changed targets and new peaks: one write for each VPA in five minutes, and two a second at least. */
export function pacedWritesPerMinute(vpaCount: number): number {
  return Math.max(120, vpaCount / 5);
}
