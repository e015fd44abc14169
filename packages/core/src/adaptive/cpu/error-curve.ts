/** Requests are tried at these multiples of a forecast. */
const RATIOS = [
  0.5, 0.75, 0.9, 1, 1.03, 1.06, 1.09, 1.12, 1.16, 1.2, 1.25, 1.32, 1.4, 1.5, 1.65, 1.85, 2.1, 2.5, 3, 4, 6,
  10,
];
const LARGEST_RATIO = Math.max(...RATIOS);
const FIRST_CHOICE = RATIOS.indexOf(1);
/** A new curve starts as if usage had twice come out a tenth above the forecast. */
const PRIOR = { slots: 2, ratio: 1.1 };

/** How usage has compared with one forecast. Each list has a decayed sum for each of the ratios. */
export interface ErrorCurve {
  slots: number;
  /** Slots with usage above the ratio. */
  above: number[];
  /** By how much, in forecasts. */
  excess: number[];
}

/** Costs for one slot. */
export interface Prices {
  perIdleMillicore: number;
  perUnmetMillicore: number;
  perShortfall: number;
}

export function newCurve(): ErrorCurve {
  const curve = { slots: 0, above: RATIOS.map(() => 0), excess: RATIOS.map(() => 0) };
  addError(curve, PRIOR.ratio, PRIOR.slots, 1);
  return curve;
}

export function addError(curve: ErrorCurve, ratio: number, slots: number, kept: number): void {
  const { above, excess } = curve;
  curve.slots = curve.slots * kept + slots;
  for (let index = 0; index < RATIOS.length; index++) {
    const over = Math.min(ratio, LARGEST_RATIO) - (RATIOS[index] ?? 0);
    above[index] = (above[index] ?? 0) * kept + (over > 0 ? slots : 0);
    excess[index] = (excess[index] ?? 0) * kept + (over > 0 ? slots * over : 0);
  }
}

export function actualCost(request: number, usage: number, prices: Prices): number {
  if (usage <= request) return (request - usage) * prices.perIdleMillicore;
  return prices.perShortfall + (usage - request) * prices.perUnmetMillicore;
}

/** Idle CPU is request - usage + unmet. Usage is the same under any request, so it is left out. */
function costOf(request: number, chanceShort: number, unmet: number, prices: Prices): number {
  return (
    (request + unmet) * prices.perIdleMillicore +
    chanceShort * prices.perShortfall +
    unmet * prices.perUnmetMillicore
  );
}

export function expectedCost(
  { slots, above, excess }: ErrorCurve,
  forecast: number,
  request: number,
  prices: Prices,
): number {
  const ratio = Math.min(request / forecast, LARGEST_RATIO);
  let upper = 0;
  while ((RATIOS[upper] ?? Infinity) < ratio) upper++;
  const [from, to] = [upper === 0 ? 0 : (RATIOS[upper - 1] ?? 0), RATIOS[upper] ?? 1];
  const share = (ratio - from) / (to - from);
  // Below the first ratio, the line runs to a request of nothing, which is always short.
  const aboveFrom = upper === 0 ? slots : (above[upper - 1] ?? 0);
  const excessFrom = upper === 0 ? (excess[0] ?? 0) + to * slots : (excess[upper - 1] ?? 0);
  const chanceShort = (aboveFrom + share * ((above[upper] ?? 0) - aboveFrom)) / slots;
  const unmet = (forecast * (excessFrom + share * ((excess[upper] ?? 0) - excessFrom))) / slots;
  return costOf(request, chanceShort, unmet, prices);
}

/** The request with the lowest expected cost, never below the forecast. */
export function cheapestRequest(
  { slots, above, excess }: ErrorCurve,
  forecast: number,
  prices: Prices,
): number {
  let cheapest = forecast;
  let lowestCost = Infinity;
  for (let index = FIRST_CHOICE; index < RATIOS.length; index++) {
    const request = forecast * (RATIOS[index] ?? 1);
    if (request * prices.perIdleMillicore > lowestCost) break;
    const cost = costOf(
      request,
      (above[index] ?? 0) / slots,
      (forecast * (excess[index] ?? 0)) / slots,
      prices,
    );
    if (cost < lowestCost) [cheapest, lowestCost] = [request, cost];
  }
  return cheapest;
}
