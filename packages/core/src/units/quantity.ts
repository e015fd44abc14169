export type QuantityFamily = 'decimal' | 'binary' | 'exponent';

/** An exact Kubernetes quantity. The family decides how it prints: `262144k` or `250Mi`. */
export interface Quantity {
  nanos: bigint;
  family: QuantityFamily;
}

export const NANOS_PER_UNIT = 1_000_000_000n;
const LARGEST_NANOS = (2n ** 63n - 1n) * NANOS_PER_UNIT;
const LONGEST_TEXT = 64;
// Beyond this exponent every value is capped or rounds to one nano, and the power would be costly.
const LARGEST_EXPONENT = 100;

const SYNTAX = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];

/** Like the API server, rounds away from zero to a nano and caps at 2^63 - 1. */
export function tryParseQuantity(value: string | number): Quantity | undefined {
  const text = String(value);
  const match = text.length > LONGEST_TEXT ? null : SYNTAX.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary = '', decimal = '', exponent] = match;

  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary));
  const written = Math.max(-LARGEST_EXPONENT, Math.min(LARGEST_EXPONENT, Number(exponent ?? 0)));
  const power = 3 * DECIMAL_SUFFIXES.indexOf(decimal) + written - fraction.length;
  const exact = power >= 0 ? digits * 10n ** BigInt(power) : divideUp(digits, 10n ** BigInt(-power));
  const nanos = exact > LARGEST_NANOS ? LARGEST_NANOS : exact;
  const family = binary ? 'binary' : exponent === undefined ? 'decimal' : 'exponent';
  return { nanos: sign === '-' ? -nanos : nanos, family };
}

export function parseQuantity(value: string | number): Quantity {
  const quantity = tryParseQuantity(value);
  if (!quantity) {
    const shown = JSON.stringify(String(value).slice(0, LONGEST_TEXT));
    throw new RangeError(`${shown} is not a quantity: write one like 250m or 2 for CPU, or 512Mi for memory`);
  }
  return quantity;
}

/** The canonical text: a whole number with the family's largest suffix that loses nothing. */
export function formatQuantity({ nanos, family }: Quantity): string {
  if (nanos === 0n) return '0';
  const isWholeKi = (nanos < 0n ? -nanos : nanos) >= 1024n * NANOS_PER_UNIT && nanos % NANOS_PER_UNIT === 0n;
  if (family === 'binary' && isWholeKi) {
    const [digits, steps] = reduce(nanos / NANOS_PER_UNIT, 1024n, BINARY_SUFFIXES.length - 1);
    return `${digits}${BINARY_SUFFIXES[steps]}`;
  }
  const [digits, steps] = reduce(nanos, 1000n, DECIMAL_SUFFIXES.length - 1);
  if (family !== 'exponent') return `${digits}${DECIMAL_SUFFIXES[steps]}`;
  return steps === 3 ? `${digits}` : `${digits}e${3 * (steps - 3)}`;
}

/** Rounds towards positive infinity. */
export function divideUp(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor + (dividend % divisor > 0n ? 1n : 0n);
}

function reduce(value: bigint, base: bigint, mostSteps: number): [digits: bigint, steps: number] {
  let digits = value;
  let steps = 0;
  for (; steps < mostSteps && digits % base === 0n; steps++) digits /= base;
  return [digits, steps];
}
