import { DAY_MS } from '../units/index.ts';

/** With the overdraft, these allow fewer than 12 changes a day over any week, besides urgent growth of memory. */
export const MOST_CHANGES_SAVED = 12;
const CHANGES_EARNED_PER_DAY = 10;
/** Memory that must grow may borrow this many, so that CPU cannot have spent its change. */
export const OVERDRAFT = 1;

/** A token bucket, as it stood after the latest change. */
export interface ChangeBudget {
  spent: number;
  changedAtMs: number;
}

export function newChangeBudget(): ChangeBudget {
  return { spent: 0, changedAtMs: 0 };
}

/** With the fraction that has been earned towards the next one. */
export function changesLeft({ spent, changedAtMs }: ChangeBudget, nowMs: number): number {
  const earned = (CHANGES_EARNED_PER_DAY * Math.max(0, nowMs - changedAtMs)) / DAY_MS;
  return MOST_CHANGES_SAVED - Math.max(0, spent - earned);
}

/** CPU and memory that change at one moment are one change. */
export function spendChange(budget: ChangeBudget, nowMs: number): void {
  if (budget.changedAtMs === nowMs) return;
  budget.spent = MOST_CHANGES_SAVED - changesLeft(budget, nowMs) + 1;
  budget.changedAtMs = nowMs;
}
