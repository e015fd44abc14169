import { newChangeBudget, type ChangeBudget } from './change-budget.ts';
import { newEnsemble, type CpuTerms, type Ensemble } from './cpu/ensemble.ts';
import { newFollower, type Follower } from './cpu/follower.ts';
import { newMemoryHistory, type MemoryHistory } from './memory.ts';
import { openSlot, type OpenSlot } from './slot.ts';
import { CAUTION } from './tuning.ts';

const VERSION = 1;
const STORED_DIGITS = 6;
export const LARGEST_AMOUNT = 1e14;

/** Numbers alone, in a shape that never changes, so its size is fixed. Times are model time. */
export interface State {
  version: number;
  slot: OpenSlot;
  ensemble: Ensemble;
  /** As last seen, for the samples that come between two estimates. */
  cpuTerms: CpuTerms;
  /** A request of 0 has not been set yet. */
  cpu: Follower;
  /** Slots that the ensemble has learnt from since `cpu` was last reconsidered. */
  newSlots: number;
  memoryHistory: MemoryHistory;
  memoryRequest: number;
  changes: ChangeBudget;
}

function newState(): State {
  return {
    version: VERSION,
    slot: openSlot(),
    ensemble: newEnsemble(),
    cpuTerms: { shortfallCost: CAUTION.balanced.shortfallCost, least: 1, most: LARGEST_AMOUNT },
    cpu: newFollower(0),
    newSlots: 0,
    memoryHistory: newMemoryHistory(),
    memoryRequest: 0,
    changes: newChangeBudget(),
  };
}

export function storedForm(state: State): unknown {
  const shorten = (value: number): number => {
    if (value >= 10 ** STORED_DIGITS) return Math.round(value);
    return value < 10 ** -STORED_DIGITS ? 0 : Number(value.toPrecision(STORED_DIGITS));
  };
  return JSON.parse(
    JSON.stringify(state, (_, value: unknown) => (typeof value === 'number' ? shorten(value) : value)),
  );
}

/** Anything damaged or of another version gives a new state: `classic` then decides while it learns again. */
export function restoredState(stored: unknown): State {
  const fresh = newState();
  const whole = withDefaults(stored, fresh);
  if (!hasShapeOf(fresh, whole)) return fresh;
  const state = JSON.parse(JSON.stringify(whole)) as State;
  const { models, leader, meanUsage, meanRequest, signals } = state.ensemble;
  const divisors = [
    meanUsage,
    meanRequest,
    signals.steady,
    signals.recent.mean,
    state.cpuTerms.most,
    ...models.flatMap((model) => [
      model.forecast,
      model.proposal,
      model.usualErrors.slots,
      model.raisedErrors.slots,
      model.follower.request,
    ]),
  ];
  return state.version === VERSION && models[leader] && divisors.every((divisor) => divisor >= 1)
    ? state
    : fresh;
}

/** `latest` and `jitter` are optional in the stored form. */
function withDefaults(stored: unknown, { memoryHistory }: State): unknown {
  const given = stored as Partial<State> | null | undefined;
  return {
    ...given,
    memoryHistory: { latest: memoryHistory.latest, jitter: memoryHistory.jitter, ...given?.memoryHistory },
  };
}

function hasShapeOf(example: unknown, value: unknown): boolean {
  if (typeof example === 'number') return typeof value === 'number' && value >= 0 && value < 1e30;
  if (typeof value !== 'object' || value === null || Array.isArray(example) !== Array.isArray(value))
    return false;
  const fields = Object.entries(example as object);
  return (
    Object.keys(value).length === fields.length &&
    fields.every(([name, field]) => hasShapeOf(field, (value as Record<string, unknown>)[name]))
  );
}
