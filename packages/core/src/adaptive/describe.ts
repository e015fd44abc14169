import type { StrategyContext } from '../estimation/index.ts';
import { readableAmount, readableDuration } from '../units/index.ts';
import { CHANGES_PER_DAY, changesInLastDay } from './change-budget.ts';
import { leanOf } from './choice.ts';
import { advise, leaderOf } from './cpu/ensemble.ts';
import { FORECASTERS } from './cpu/forecasts.ts';
import { resizesInPlace } from './decide.ts';
import { memoryNeed, risesOf } from './memory.ts';
import { SLOT_MS } from './slot.ts';
import type { State } from './state.ts';
import { CAUTION } from './tuning.ts';

export function describeLearning(slotsSeen: number, slotsNeeded: number): string {
  const [seen, needed] = [slotsSeen, slotsNeeded].map((slots) => readableDuration(slots * SLOT_MS));
  return `still learning, with ${seen} of ${needed} seen, so classic decides.`;
}

export function describeCpu(state: State, context: StrategyContext): string {
  if (!resizesInPlace(context)) {
    return 'model classic leads, as following the load pays only where CPU is resized in place, without a restart.';
  }
  const { ensemble, cpu } = state;
  const show = (amount: number): string => readableAmount('cpu', amount);
  const model = leaderOf(ensemble);
  const forecaster = FORECASTERS[ensemble.leader];
  const rivals = ensemble.models
    .map(({ cost }, index) => ({
      name: FORECASTERS[index]?.name,
      percent: Math.round((cost / model.cost - 1) * 100) || 0,
    }))
    .filter(({ name }) => name !== forecaster?.name)
    .sort((one, other) => one.percent - other.percent)
    .map(({ name, percent }) => `${name} ${percent < 0 ? '' : '+'}${percent}%`);
  const { request } = advise(model, ensemble, cpu.request, state.cpuTerms);
  return (
    `model ${forecaster?.name} leads on its cost of waste, shortfall and change (${rivals.join(', ')}). From ${forecaster?.basis} it expects ${show(model.forecast)}, ` +
    `and by its past errors would ask for ${show(request)}. ${holding(show(cpu.request), state, context)}`
  );
}

export function describeMemory(state: State, context: StrategyContext): string {
  const { memoryHistory: history } = state;
  const show = (amount: number): string => readableAmount('memory', amount);
  const { worst, usual } = risesOf(history);
  const need = memoryNeed(history, CAUTION[leanOf(context.vpa)]);
  return (
    `usage lies around ${show(history.level)}, and peaks ${show(usual)} higher on a usual day and ${show(worst)} ` +
    `on the worst, which calls for ${show(need)}. ${holding(show(state.memoryRequest), state, context)}`
  );
}

function holding(request: string, { changes }: State, { nowMs, vpa }: StrategyContext): string {
  const used = `${changesInLastDay(changes, nowMs)} of ${CHANGES_PER_DAY} changes used in the last day`;
  return `Holding ${request} until a change pays (${used}; lean: ${leanOf(vpa)}).`;
}
