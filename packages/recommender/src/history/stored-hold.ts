// A hold is kept in the checkpoints too, since a VPA that is made anew has no status to tell of it.
import { RECOMMENDER_ANNOTATIONS } from '@snug/core/annotations';
import { isObject, type StringMap } from '@snug/core/api';
import type { CheckpointContent, VpaModel } from '@snug/core/estimation';
import { formatStored, readStored } from '@snug/core/holds';
import type { Amounts } from '@snug/core/units';
import { holdOf, lasting, type Interruption } from './interruption.ts';

export const HOLD_KEY = RECOMMENDER_ANNOTATIONS.hold.key;

export function holdAnnotation(hold: Interruption | undefined, container: string): StringMap {
  const size = hold?.sizes.get(container);
  if (!hold || !size) return {};
  const groups = Object.fromEntries([...hold.groups].map(([value, sizes]) => [value, sizes.get(container)]));
  return { [HOLD_KEY]: formatStored({ sinceMs: hold.sinceMs, size, groups }) };
}

/** The hold in force, with one container's part of a stored one that has yet to end. */
export function withStoredHold(
  { model, interruption }: { model: VpaModel; interruption: Interruption | undefined },
  container: string,
  { metadata }: CheckpointContent,
  nowMs: number,
): Interruption | undefined {
  const { sinceMs, size, groups } = readStored({ metadata: { name: '', ...metadata } }, HOLD_KEY) ?? {};
  if (typeof sinceMs !== 'number' || sinceMs > nowMs) return interruption;
  const stored = lasting(holdOf({ sizes: new Map(), groups: new Map() }, sinceMs, model), nowMs);
  if (!stored) return interruption;
  const hold = lasting(interruption, nowMs) ?? stored;
  if (hold.sizes.has(container)) return hold;
  hold.sizes.set(container, amountsIn(size));
  for (const [value, ofGroup] of Object.entries(isObject(groups) ? groups : {}))
    hold.groups.set(value, new Map(hold.groups.get(value)).set(container, amountsIn(ofGroup)));
  return hold;
}

function amountsIn(stored: unknown): Amounts {
  const { cpu, memory } = isObject(stored) ? stored : {};
  const amount = (value: unknown): number | undefined =>
    Number.isSafeInteger(value) ? Number(value) : undefined;
  return { cpu: amount(cpu), memory: amount(memory) };
}
