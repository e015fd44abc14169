import type { Vpa } from '../api/index.ts';
import type { Band, Strategy, StrategyContext, StrategyState, UsageSample } from '../estimation/index.ts';
import { DAY_MS, HOUR_MS, type Resource } from '../units/index.ts';
import { newChangeBudget } from './change-budget.ts';
import { leanOf, strategyNameOf, type StrategyName } from './choice.ts';
import { withoutOutliers, withUnseenDemand } from './cpu/demand.ts';
import { learn, newEnsemble } from './cpu/ensemble.ts';
import { SMALLEST_CHANGE } from './cpu/follower.ts';
import { handOverCpu, reconsiderCpu, reconsiderMemory, resizesInPlace } from './decide.ts';
import { describeCpu, describeLearning, describeMemory } from './describe.ts';
import { REPEAT_DAYS } from './memory-returns.ts';
import { learnLevel, notePeak } from './memory.ts';
import { addToSlot, isFull, openSlot, readingOf, SLOT_MS, SLOTS_PER_DAY } from './slot.ts';
import { LARGEST_AMOUNT, restoredState, storedForm, type State } from './state.ts';
import { CAUTION } from './tuning.ts';

/** Until it has seen a whole day, it knows nothing of the daily peak. */
const LEARNING_SLOTS = SLOTS_PER_DAY;
const EXCESS_WORTH_AN_EVICTION = 0.15;

class AdaptiveState implements StrategyState {
  private readonly state: State;
  /** Of the open slot. It is not saved, so that the state keeps its size. */
  private readonly cpuPeaksByPod = new Map<string, number>();
  /** The last change before CPU was left to `classic`. Changes of memory go on meanwhile. */
  private handOverSinceMs?: number;

  constructor(saved: unknown) {
    this.state = restoredState(saved);
  }

  addSample(measured: UsageSample): void {
    const { state, cpuPeaksByPod } = this;
    const sample = withUnseenDemand(measured);
    if (sample.timeMs < state.slot.startMs - DAY_MS) return;
    if (isFull(state.slot, sample.timeMs)) this.closeSlot();
    addToSlot(state.slot, sample);
    if (sample.cpu !== undefined && !sample.isStartingUp)
      cpuPeaksByPod.set(sample.pod, Math.max(sample.cpu, cpuPeaksByPod.get(sample.pod) ?? 0));
    if (sample.memory !== undefined) notePeak(state.memoryHistory, sample.memory);
  }

  estimate(resource: Resource, context: StrategyContext): Band | undefined {
    const { state } = this;
    if (resource === 'cpu') {
      const { shortfallCost } = CAUTION[leanOf(context.vpa)];
      state.cpuTerms = { shortfallCost, least: context.least, most: Math.min(context.most, LARGEST_AMOUNT) };
    }
    // After a clock that ran ahead, every new sample would look old.
    if (state.slot.latestMs > context.nowMs + HOUR_MS)
      Object.assign(state, { slot: openSlot(), changes: newChangeBudget() });
    if (isFull(state.slot)) this.closeSlot();
    if (this.slotsSeen(resource) < this.slotsToLearn(resource, context)) return undefined;
    if (resource === 'cpu' && !resizesInPlace(context))
      return handOverCpu(state, context, (this.handOverSinceMs ??= state.changes.changedAtMs));
    if (resource === 'cpu') this.handOverSinceMs = undefined;

    (resource === 'cpu' ? reconsiderCpu : reconsiderMemory)(state, context);
    const target = resource === 'cpu' ? state.cpu.request : state.memoryRequest;
    // The target already holds still, so the bounds are close enough for the updater to follow each move.
    const leeway = Math.floor((target * SMALLEST_CHANGE) / 2);
    const excess = resizesInPlace(context) ? leeway : target * EXCESS_WORTH_AN_EVICTION;
    return { lower: target - leeway, target, upper: target + excess };
  }

  describe(resource: Resource, context: StrategyContext): string {
    const slotsSeen = this.slotsSeen(resource);
    const slotsToLearn = this.slotsToLearn(resource, context);
    if (slotsSeen < slotsToLearn) return describeLearning(slotsSeen, slotsToLearn);
    return (resource === 'cpu' ? describeCpu : describeMemory)(this.state, context);
  }

  save(): unknown {
    return storedForm(this.state);
  }

  private slotsSeen(resource: Resource): number {
    return (resource === 'cpu' ? this.state.ensemble : this.state.memoryHistory).slotsSeen;
  }

  /** Where `classic` knows days that this has not seen, one quiet day must not outweigh their peaks of memory. */
  private slotsToLearn(resource: Resource, { classicSeenMs = 0 }: StrategyContext): number {
    const hasMissedDays = classicSeenMs - this.slotsSeen(resource) * SLOT_MS > DAY_MS;
    const isYetToTakeOver = resource === 'memory' && this.state.memoryRequest === 0;
    return isYetToTakeOver && hasMissedDays ? REPEAT_DAYS * SLOTS_PER_DAY : LEARNING_SLOTS;
  }

  private closeSlot(): void {
    const { state } = this;
    const reading = readingOf(state.slot, withoutOutliers(this.cpuPeaksByPod));
    this.cpuPeaksByPod.clear();
    const { timeMs, slots, cpu, memory } = reading;
    state.slot = openSlot(timeMs);
    if (memory !== undefined) learnLevel(state.memoryHistory, memory, slots);
    if (cpu === undefined) return;
    if (state.ensemble.slotsSeen === 0) state.ensemble = newEnsemble(cpu);
    learn(state.ensemble, reading, state.cpu.request, state.cpuTerms);
    state.newSlots += slots;
  }
}

export const ADAPTIVE: Strategy = { name: 'adaptive', create: (saved) => new AdaptiveState(saved) };

/** Every alternative to `classic`. */
export const STRATEGIES: readonly Strategy[] = [ADAPTIVE];

/** The VPA's own choice, else the flag's. Undefined for `classic`. */
export function strategyFor(vpa: Vpa, byFlag: StrategyName): Strategy | undefined {
  const name = strategyNameOf(vpa, byFlag);
  return STRATEGIES.find((strategy) => strategy.name === name);
}
