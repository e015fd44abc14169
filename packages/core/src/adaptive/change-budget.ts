import { DAY_MS } from '../units/index.ts';

/** With the overdraft, these allow fewer than 12 changes a day over any week, besides urgent growth of memory. */
export const MOST_CHANGES_SAVED = 12;
const CHANGES_EARNED_PER_DAY = 10;
/** Memory that must grow may borrow this many, so that CPU cannot have spent its change. */
export const OVERDRAFT = 1;

/** With this many changes left or more, the next is at hand. With `scarce` or fewer, it must be earned first. */
const CHANGES_LEFT = { plenty: 8, scarce: 2 };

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

/** How long a request that is set now may have to last. */
export function holdingTimeMs(left: number): number {
  const { plenty, scarce } = CHANGES_LEFT;
  const scarcity = Math.min(1, Math.max(0, (plenty - left) / (plenty - scarce)));
  return (scarcity * DAY_MS) / CHANGES_EARNED_PER_DAY;
}

/** CPU and memory that change at one moment are one change. */
export function spendChange(budget: ChangeBudget, nowMs: number): void {
  if (budget.changedAtMs === nowMs) return;
  budget.spent = MOST_CHANGES_SAVED - changesLeft(budget, nowMs) + 1;
  budget.changedAtMs = nowMs;
}
