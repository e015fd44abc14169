import { errorsOf, leaderOf, pricesOf, type CpuTerms, type Ensemble } from './ensemble.ts';
import { expectedCost } from './error-curve.ts';

/** A model that has cost 6% more than the leader has half its say. */
const SHARPNESS = 12;
const LEAST_SAY = 0.02;

/**
 * Of the models' proposals, the one that all of them together expect to cost least, and how much more `held`
 * is expected to cost per slot. So a runner-up that sees a peak coming is heard.
 */
export function vote(ensemble: Ensemble, held: number, terms: CpuTerms): { request: number; regret: number } {
  const prices = pricesOf(ensemble, terms);
  const leadingCost = Math.max(leaderOf(ensemble).cost, Number.EPSILON);
  const voters = ensemble.models
    .map((model) => ({
      model,
      errors: errorsOf(model, ensemble.signals),
      say: Math.exp(-SHARPNESS * Math.max(0, model.cost / leadingCost - 1)),
    }))
    .filter(({ say }) => say > LEAST_SAY);
  const costOf = (request: number): number => {
    let [cost, allSay] = [0, 0];
    for (const { model, errors, say } of voters) {
      cost += say * expectedCost(errors, model.forecast, request, prices);
      allSay += say;
    }
    return cost / allSay;
  };

  let [cheapest, lowestCost] = [held, Infinity];
  for (const { model } of voters) {
    const request = Math.min(terms.most, Math.max(terms.least, model.proposal));
    const cost = costOf(request);
    if (cost < lowestCost) [cheapest, lowestCost] = [request, cost];
  }
  return { request: cheapest, regret: costOf(held) - lowestCost };
}
