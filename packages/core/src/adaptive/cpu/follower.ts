import { HOUR_MS } from '../../units/index.ts';
import { keptOver, rateFor } from '../slot.ts';

/** Smaller changes are not made, so that the bounds can lie half this far from the target. */
export const SMALLEST_CHANGE = 0.03;
const PRESSURE_KEPT = 1 - rateFor(4 * HOUR_MS);
const PRESSURE_WEIGHT = 1;
const REGRET_KEPT = 1 - rateFor(1.1 * HOUR_MS);
/** In the unit of `shortfallCost`. */
export const CHANGE_COST = 0.5;

/** A request that is held until staying has cost more than changing would. */
export interface Follower {
  request: number;
  /** What the request is expected to have cost above the best one, decayed. */
  regret: number;
  /** Changes of the last hours, decayed. Each makes the next dearer, which spreads them over the day. */
  pressure: number;
}

export function newFollower(request: number): Follower {
  return { request, regret: 0, pressure: 0 };
}

export function addRegret(follower: Follower, perSlot: number, slots: number): void {
  follower.pressure *= keptOver(PRESSURE_KEPT, slots);
  follower.regret = Math.max(0, follower.regret * keptOver(REGRET_KEPT, slots) + perSlot * slots);
}

export function isWorthChanging(
  { request, regret, pressure }: Follower,
  to: number,
  pressureWeight = PRESSURE_WEIGHT,
): boolean {
  return (
    regret > CHANGE_COST * (1 + pressureWeight * pressure * pressure) &&
    Math.abs(to / request - 1) > SMALLEST_CHANGE
  );
}

export function change(follower: Follower, to: number): void {
  follower.request = to;
  follower.regret = 0;
  follower.pressure++;
}
