import { DAY_MS } from '../../units/index.ts';
import { keptOver, rateFor, smoothed, type Reading } from '../slot.ts';
import { actualCost, addError, cheapestRequest, expectedCost, newCurve } from './error-curve.ts';
import type { ErrorCurve, Prices } from './error-curve.ts';
import { addRegret, change, CHANGE_COST, isWorthChanging, newFollower, type Follower } from './follower.ts';
import { FORECASTERS, newSignals, observe, SPIKE_RATIO, type Signals } from './forecasts.ts';

const FORGETTING_RATE = rateFor(4 * DAY_MS);
/** Ratios between a few millicores are rounding noise. */
const LEAST_USAGE = 5;
/** A request is held for longer than the one slot that its cost was worked out for. */
const HOLDING_MARGIN = 1.02;
/** What a slot costs in which a typical usage goes unmet, on top of the shortfall itself. */
const UNMET_COST = 0.6;
/** A challenger must be this much cheaper than the leader. */
const LEAD_MARGIN = 0.02;
/** The daily budget does not bind a model's trial, so it feels less of the pressure. */
const TRIAL_PRESSURE_WEIGHT = 0.25;

/** One forecaster, run as if it were in charge. */
export interface Model {
  forecast: number;
  /** A forecast far above the steady level is either a passing spike or a new load, and has its own errors. */
  usualErrors: ErrorCurve;
  raisedErrors: ErrorCurve;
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

function pricesOf({ meanRequest, meanUsage, signals }: Ensemble, { shortfallCost }: CpuTerms): Prices {
  return {
    // Measured against an idle past alone, any request that serves a new load would look too dear.
    perIdleMillicore: 1 / Math.max(meanRequest, signals.fast.mean / 2),
    perUnmetMillicore: UNMET_COST / meanUsage,
    perShortfall: shortfallCost,
  };
}

function errorsOf(model: Model, { steady }: Signals): ErrorCurve {
  return model.forecast > SPIKE_RATIO * steady ? model.raisedErrors : model.usualErrors;
}

/** The request that a model would set now, and how much more `held` is expected to cost per slot. */
export function advise(
  model: Model,
  ensemble: Ensemble,
  held: number,
  terms: CpuTerms,
): { request: number; regret: number } {
  const { forecast } = model;
  const errors = errorsOf(model, ensemble.signals);
  const prices = pricesOf(ensemble, terms);
  const cheapest = Math.round(cheapestRequest(errors, forecast, prices) * HOLDING_MARGIN);
  const request = Math.min(terms.most, Math.max(terms.least, cheapest));
  return {
    request,
    regret: expectedCost(errors, forecast, held, prices) - expectedCost(errors, forecast, request, prices),
  };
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
    const { request, regret } = advise(model, ensemble, model.follower.request, terms);
    addRegret(model.follower, regret, slots);
    if (regret > 0 && isWorthChanging(model.follower, request, TRIAL_PRESSURE_WEIGHT)) {
      change(model.follower, request);
      model.cost += CHANGE_COST;
    }
  });

  let costToBeat = leaderOf(ensemble).cost * (1 - LEAD_MARGIN);
  models.forEach(({ cost }, index) => {
    if (cost < costToBeat) [ensemble.leader, costToBeat] = [index, cost];
  });
}
