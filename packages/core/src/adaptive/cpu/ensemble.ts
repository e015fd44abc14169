import { DAY_MS } from '../../units/index.ts';
import { keptOver, rateFor, smoothed, type Reading } from '../slot.ts';
import { actualCost, addError, cheapestRequest, expectedCost, newCurve } from './error-curve.ts';
import type { ErrorCurve, Prices } from './error-curve.ts';
import { addRegret, change, CHANGE_COST, isWorthChanging, newFollower, type Follower } from './follower.ts';
import { FORECASTERS, newSignals, observe, SPIKE_RATIO, type Signals } from './forecasts.ts';

const FORGETTING_RATE = rateFor(2 * DAY_MS);
/** Ratios between a few millicores are rounding noise. */
const LEAST_USAGE = 5;
/** A request is held for longer than the one slot that its cost was worked out for. */
const HOLDING_MARGIN = 1.02;
/** What a slot costs in which a typical usage goes unmet, on top of the shortfall itself. */
const UNMET_COST = 0.4;
/** And for each core unmet, since a large container that runs short holds up more work. */
const UNMET_CORE_COST = 0.3;
/** Where usage is erratic and most of a request idles anyway, more of it is up to this much cheaper. */
const ERRATIC_DISCOUNT = 0.6;
/** A challenger must be this much cheaper than the leader. */
const LEAD_MARGIN = 0.02;

/** One forecaster, run as if it were in charge. */
export interface Model {
  forecast: number;
  /** A forecast far above the steady level is either a passing spike or a new load, and has its own errors. */
  usualErrors: ErrorCurve;
  raisedErrors: ErrorCurve;
  /** The request that it would set now. */
  proposal: number;
  follower: Follower;
  /** The decayed cost of its waste, shortfall and changes. */
  cost: number;
}

export interface Ensemble {
  slotsSeen: number;
  meanUsage: number;
  meanRequest: number;
  signals: Signals;
  models: Model[];
  leader: number;
}

/** What the user's settings ask of a CPU request. */
export interface CpuTerms {
  shortfallCost: number;
  least: number;
  most: number;
}

export function newEnsemble(firstUsage = 0): Ensemble {
  const usage = Math.max(firstUsage, LEAST_USAGE);
  const models = FORECASTERS.map(() => ({
    forecast: usage,
    usualErrors: newCurve(),
    raisedErrors: newCurve(),
    proposal: usage,
    follower: newFollower(usage),
    cost: 0,
  }));
  return {
    slotsSeen: 0,
    meanUsage: usage,
    meanRequest: usage,
    signals: newSignals(usage),
    models,
    leader: 0,
  };
}

export function leaderOf({ models, leader }: Ensemble): Model {
  return models[leader] as Model;
}

export function pricesOf({ meanRequest, meanUsage, signals }: Ensemble, { shortfallCost }: CpuTerms): Prices {
  const idleShare = Math.max(0, 1 - meanUsage / meanRequest);
  return {
    // Measured against an idle past alone, any request that serves a new load would look too dear.
    perIdleMillicore: (1 - ERRATIC_DISCOUNT * idleShare) / Math.max(meanRequest, signals.fast.mean / 2),
    perUnmetMillicore: UNMET_COST / meanUsage + UNMET_CORE_COST / 1000,
    perShortfall: shortfallCost,
  };
}

export function errorsOf(model: Model, { steady }: Signals): ErrorCurve {
  return model.forecast > SPIKE_RATIO * steady ? model.raisedErrors : model.usualErrors;
}

/** Has a model propose a request, and follow its own proposals as if it were in charge. */
function runTrial(model: Model, errors: ErrorCurve, prices: Prices, terms: CpuTerms, slots: number): void {
  const { forecast, follower } = model;
  const cheapest = Math.round(cheapestRequest(errors, forecast, prices) * HOLDING_MARGIN);
  model.proposal = Math.min(terms.most, Math.max(terms.least, cheapest));
  const regret =
    expectedCost(errors, forecast, follower.request, prices) -
    expectedCost(errors, forecast, model.proposal, prices);
  addRegret(follower, regret, slots);
  if (regret > 0 && isWorthChanging(follower, model.proposal)) {
    change(follower, model.proposal);
    model.cost += CHANGE_COST;
  }
}

/** Scores each model on a new reading, lets each forecast the next one, and picks the leader. */
export function learn(
  ensemble: Ensemble,
  { cpu = 0, timeMs, slots }: Reading,
  held: number,
  terms: CpuTerms,
): void {
  const { models, signals } = ensemble;
  const usage = Math.max(cpu, LEAST_USAGE);
  const kept = keptOver(1 - FORGETTING_RATE, slots);
  ensemble.slotsSeen += slots;
  const rate = Math.max(FORGETTING_RATE, 1 / ensemble.slotsSeen);
  ensemble.meanUsage = smoothed(ensemble.meanUsage, usage, rate, slots);
  ensemble.meanRequest = smoothed(
    ensemble.meanRequest,
    held || leaderOf(ensemble).follower.request,
    rate,
    slots,
  );

  const prices = pricesOf(ensemble, terms);
  for (const model of models) {
    addError(errorsOf(model, signals), usage / model.forecast, slots, kept);
    model.cost = model.cost * kept + slots * actualCost(model.follower.request, usage, prices);
  }

  observe(signals, usage, timeMs, slots);
  models.forEach((model, index) => {
    model.forecast = FORECASTERS[index]?.forecast(signals) ?? usage;
    runTrial(model, errorsOf(model, signals), prices, terms, slots);
  });

  let costToBeat = leaderOf(ensemble).cost * (1 - LEAD_MARGIN);
  models.forEach(({ cost }, index) => {
    if (cost < costToBeat) [ensemble.leader, costToBeat] = [index, cost];
  });
}
