import { HOUR_MS } from '../../units/index.ts';
import { keptOver, rateFor } from '../slot.ts';

/** Smaller changes are not made, so that the bounds can lie half this far from the target. */
export const SMALLEST_CHANGE = 0.03;
const REGRET_KEPT = 1 - rateFor(1.1 * HOUR_MS);
/** In the unit of `shortfallCost`, while the budget is full. */
export const CHANGE_COST = 0.45;

/** A request that is held until staying has cost more than changing would. */
export interface Follower {
  request: number;
  /** What the request is expected to have cost above the best one, decayed. */
  regret: number;
}

export function newFollower(request: number): Follower {
  return { request, regret: 0 };
}

export function addRegret(follower: Follower, perSlot: number, slots: number): void {
  follower.regret = Math.max(0, follower.regret * keptOver(REGRET_KEPT, slots) + perSlot * slots);
}

export function isWorthChanging({ request, regret }: Follower, to: number, cost = CHANGE_COST): boolean {
  return regret > cost && Math.abs(to / request - 1) > SMALLEST_CHANGE;
}

export function change(follower: Follower, to: number): void {
  follower.request = to;
  follower.regret = 0;
}
