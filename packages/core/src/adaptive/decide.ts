import type { StrategyContext } from '../estimation/index.ts';
import { CHANGES_PER_DAY, changesLeft, logChange } from './change-budget.ts';
import { leanOf } from './choice.ts';
import { advise, leaderOf } from './cpu/ensemble.ts';
import { addRegret, change, isWorthChanging, SMALLEST_CHANGE } from './cpu/follower.ts';
import { memoryNeed } from './memory.ts';
import type { State } from './state.ts';
import { CAUTION } from './tuning.ts';

/** Shrinking stops first, so that there are changes left to undo it. */
const KEPT_FOR_GROWTH = { cpu: 2, memory: CHANGES_PER_DAY / 2 };
/** With today's peak past this share of its request, memory has a change reserved. */
const TIGHT_MEMORY = 0.85;
const SETTLED_LEVEL = 0.9;
/** `spare` comes on top of a new memory request, to put off the next change. */
const MEMORY_STEPS = {
  inPlace: { spare: 0.02, leastShrink: 0.1 },
  byEviction: { spare: 0.03, leastShrink: 0.15 },
};

export function resizesInPlace({ mode }: StrategyContext): boolean {
  return mode === 'InPlace' || mode === 'InPlaceOrRecreate';
}

function todaysPeak({ memoryHistory }: State): number {
  return memoryHistory.days[0]?.peak ?? 0;
}

function within({ least, most }: StrategyContext, amount: number): number {
  return Math.min(most, Math.max(least, amount));
}

/** Moves the CPU request to the leading model's, if staying has become dearer than changing. */
export function reconsiderCpu(state: State, context: StrategyContext): void {
  const { cpu, ensemble, newSlots, changes } = state;
  const isFirst = cpu.request === 0;
  if (newSlots === 0 && !isFirst) return;
  state.newSlots = 0;
  if (!isFirst) cpu.request = within(context, cpu.request);
  const { request, regret } = advise(leaderOf(ensemble), ensemble, cpu.request, state.cpuTerms);
  addRegret(cpu, regret, newSlots);
  if (!isFirst && !(regret > 0 && isWorthChanging(cpu, request))) return;

  const isMemoryTight = todaysPeak(state) > TIGHT_MEMORY * state.memoryRequest;
  const left = changesLeft(changes, context.nowMs) - (isMemoryTight ? 1 : 0);
  if (!isFirst && left <= (request > cpu.request ? 0 : KEPT_FOR_GROWTH.cpu)) return;
  // The day's last change may have to last for hours, which is what classic's target is made for.
  change(cpu, left > 1 ? request : Math.max(request, within(context, context.classic.target)));
  logChange(changes, context.nowMs);
}

/** Memory grows as soon as it needs to, and shrinks once that is worth a change. */
export function reconsiderMemory(state: State, context: StrategyContext): void {
  const { changes } = state;
  const { spare, leastShrink } = MEMORY_STEPS[resizesInPlace(context) ? 'inPlace' : 'byEviction'];
  const need = Math.max(1, memoryNeed(state.memoryHistory, CAUTION[leanOf(context.vpa)]));
  const request = within(context, Math.ceil(need * (1 + spare)));
  if (state.memoryRequest > 0) {
    const held = (state.memoryRequest = within(context, state.memoryRequest));
    const grows = within(context, need) > held * (1 + SMALLEST_CHANGE);
    if (!grows && request >= held * (1 - leastShrink)) return;
    // Waiting until a falling level has settled makes one eviction of many.
    const isFalling =
      todaysPeak(state) < SETTLED_LEVEL * state.memoryHistory.level && request > context.least;
    if (!grows && isFalling && !resizesInPlace(context)) return;
    const joinsCpu = changes[0] === context.nowMs;
    if (!joinsCpu && changesLeft(changes, context.nowMs) <= (grows ? 0 : KEPT_FOR_GROWTH.memory)) return;
  }
  state.memoryRequest = request;
  logChange(changes, context.nowMs);
}
