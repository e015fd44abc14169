import fc from 'fast-check';
import { FAULTS } from './faults.ts';

/** Every fault once a lap, in a seeded order and at a seeded moment of the drift. */
export function schedule(seed: number, laps: number): { fault: string; evictionsFirst: number }[] {
  const names = Object.keys(FAULTS);
  const orders = fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed, numRuns: laps });
  const moments = fc.sample(fc.noBias(fc.nat(7)), { seed, numRuns: laps * names.length });
  return orders.flat().map((fault, index) => ({ fault, evictionsFirst: moments[index] ?? 0 }));
}
