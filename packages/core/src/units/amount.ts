import { divideUp, formatQuantity, NANOS_PER_UNIT, tryParseQuantity } from './quantity.ts';
import type { Quantity, QuantityFamily } from './quantity.ts';

export const RESOURCES = ['cpu', 'memory'] as const;
export type Resource = (typeof RESOURCES)[number];

/** Whole millicores of CPU and whole bytes of memory. */
export type Amounts = Partial<Record<Resource, number>>;

export const MIB = 1024 * 1024;

// A cluster repeats a few hundred spellings many times over, and exact parsing is slow.
const MOST_REMEMBERED = 4096;
const remembered = new Map<string | number, Quantity>();

function nanosPerAmount(resource: string): bigint {
  return resource === 'cpu' ? NANOS_PER_UNIT / 1000n : NANOS_PER_UNIT;
}

/** Millicores for CPU and whole units for any other resource, rounded up. */
export function toAmount(resource: string, quantity: Quantity): number {
  return Number(divideUp(quantity.nanos, nanosPerAmount(resource)));
}

/** Undefined when the text is absent or no quantity. The result is shared: do not change it. */
export function quantityOf(text: string | number | undefined): Quantity | undefined {
  if (text === undefined) return undefined;
  let quantity = remembered.get(text);
  if (!quantity) {
    quantity = tryParseQuantity(text);
    if (!quantity) return undefined;
    if (remembered.size >= MOST_REMEMBERED) remembered.clear();
    remembered.set(text, quantity);
  }
  return quantity;
}

/** Undefined when the text is absent or no quantity. */
export function amountOf(resource: string, text: string | number | undefined): number | undefined {
  const quantity = quantityOf(text);
  return quantity && toAmount(resource, quantity);
}

export function amountsOf(list: Record<string, string | number> | undefined): Amounts {
  const amounts: Amounts = {};
  for (const resource of RESOURCES) {
    const amount = amountOf(resource, list?.[resource]);
    if (amount !== undefined) amounts[resource] = amount;
  }
  return amounts;
}

/** The exact text for the API: by default decimal for CPU and binary for the rest. */
export function formatAmount(resource: string, amount: number, family?: QuantityFamily): string {
  return formatQuantity({
    nanos: BigInt(Math.ceil(amount)) * nanosPerAmount(resource),
    family: family ?? (resource === 'cpu' ? 'decimal' : 'binary'),
  });
}

/** Rounded text for people: `920m`, `1.5`, `454Mi`, `1.25Gi`. */
export function readableAmount(resource: Resource, amount: number): string {
  const rounded = (value: number): number =>
    Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3));
  if (resource === 'cpu') {
    return Math.abs(amount) < 1000 ? `${Math.round(amount)}m` : `${rounded(amount / 1000)}`;
  }
  const suffixes = ['', 'Ki', 'Mi', 'Gi', 'Ti'];
  const step = Math.max(
    0,
    suffixes.findLastIndex((_, index) => Math.abs(amount) >= 1024 ** index),
  );
  return `${rounded(amount / 1024 ** step)}${suffixes[step]}`;
}

/** Two amounts for people, exact where rounding would hide that they differ. */
export function readablePair(resource: Resource, one: number, other: number): [string, string] {
  const looksAlike = one !== other && readableAmount(resource, one) === readableAmount(resource, other);
  const show = looksAlike ? formatAmount : readableAmount;
  return [show(resource, one), show(resource, other)];
}

/** Those that are set, as in `cpu 100m, memory 1Gi`. */
export function readableAmounts(amounts: Amounts): string {
  const set = RESOURCES.filter((resource) => amounts[resource] !== undefined);
  return set.map((resource) => `${resource} ${readableAmount(resource, amounts[resource] ?? 0)}`).join(', ');
}
