import type { StrategyContext } from '../estimation/index.ts';
import { readableAmount, readableDuration } from '../units/index.ts';
import { changesLeft, MOST_CHANGES_SAVED } from './change-budget.ts';
import { leanOf } from './choice.ts';
import { leaderOf } from './cpu/ensemble.ts';
import { FORECASTERS } from './cpu/forecasts.ts';
import { vote } from './cpu/vote.ts';
import { lasting, memoryNeedOf, resizesInPlace } from './decide.ts';
import { recentHigh } from './memory-returns.ts';
import { risesOf } from './memory.ts';
import { SLOT_MS } from './slot.ts';
import type { State } from './state.ts';

export function describeLearning(slotsSeen: number, slotsNeeded: number): string {
  const [seen, needed] = [slotsSeen, slotsNeeded].map((slots) => readableDuration(slots * SLOT_MS));
  return `still learning, with ${seen} of ${needed} seen, so classic decides.`;
}

export function describeCpu(state: State, context: StrategyContext): string {
  if (!resizesInPlace(context)) {
    const cause = context.whyNotInPlace ? ` ${context.whyNotInPlace}` : '';
    const lead =
      state.cpu.request > 0
        ? `holding ${readableAmount('cpu', state.cpu.request)} until classic covers the usage. Then classic leads`
        : 'model classic leads';
    return `${lead}, as following the load pays only where long-lived pods are resized in place, without a restart or an eviction.${cause}`;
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
  const { request } = vote(ensemble, cpu.request, state.cpuTerms);
  const ahead = lasting(state, request, context.nowMs);
  const lookAhead =
    ahead === request ? '' : ` With few changes left, the coming hours call for ${show(ahead)}.`;
  return (
    `model ${forecaster?.name} leads on its cost of waste, shortfall and change (${rivals.join(', ')}). From ${forecaster?.basis} it expects ${show(model.forecast)}, ` +
    `and by its past errors would ask for ${show(model.proposal)}; with the runners-up, the choice is ${show(request)}.${lookAhead} ${holding(show(cpu.request), state, context)}`
  );
}

export function describeMemory(state: State, context: StrategyContext): string {
  const { memoryHistory: history } = state;
  const show = (amount: number): string => readableAmount('memory', amount);
  const { worst, bad } = risesOf(history);
  const need = memoryNeedOf(state, context);
  const peak = recentHigh(history.days, history.slotsSeen);
  const repeat = peak > history.level + worst ? `, and may go back to the ${show(peak)} of recent days` : '';
  return (
    `usage lies around ${show(history.level)}, and peaks ${show(bad)} higher on a bad day and ${show(worst)} ` +
    `on the worst of late; it jitters by ${(history.jitter * 100).toFixed(1)}%${repeat}. That calls for ${show(need)}. ${holding(show(state.memoryRequest), state, context)}`
  );
}

function holding(request: string, { changes }: State, { nowMs, vpa }: StrategyContext): string {
  const left = `${Math.max(0, Math.floor(changesLeft(changes, nowMs)))} of ${MOST_CHANGES_SAVED} changes left`;
  return `Holding ${request} until a change pays (${left}; lean: ${leanOf(vpa)}).`;
}
