import { DAY_MS } from '../units/index.ts';

export const CHANGES_PER_DAY = 12;

/** The times of the latest changes, newest first; 0 for none. */
export type ChangeLog = number[];

export function newChangeLog(): ChangeLog {
  return Array.from({ length: CHANGES_PER_DAY }, () => 0);
}

export function changesInLastDay(log: ChangeLog, nowMs: number): number {
  return log.filter((timeMs) => timeMs > 0 && nowMs - timeMs <= DAY_MS).length;
}

export function changesLeft(log: ChangeLog, nowMs: number): number {
  return CHANGES_PER_DAY - changesInLastDay(log, nowMs);
}

/** CPU and memory that change at one moment are one change. */
export function logChange(log: ChangeLog, nowMs: number): void {
  if (log[0] === nowMs) return;
  log.pop();
  log.unshift(nowMs);
}
