import type { Resource } from '../units/index.ts';

// Checkpoints store bucket indexes, so this geometry is shared with upstream down to the last bit.
export const LAST_BUCKET = 175;
const RATIO = 1.05;
const LARGEST_AMOUNT = 1e14;

/** Cuts the fraction off, within 0 and 10^14. */
export function wholeAmount(value: number): number {
  return value > 0 ? Math.min(Math.trunc(value), LARGEST_AMOUNT) : 0;
}

/** Repeated squaring, as in Go. `Math.pow` differs in the last bits and moves an edge by a byte. */
function integerPower(base: number, exponent: number): number {
  let result = 1;
  for (let square = base, bits = exponent; bits > 0; square *= square, bits >>= 1) {
    if (bits & 1) result *= square;
  }
  return result;
}

/** Buckets that each are 5% wider than the one before. */
export class Buckets {
  private readonly firstWidth: number;
  private readonly amountsPerUnit: number;
  private readonly edges: number[];

  constructor(firstWidth: number, amountsPerUnit: number) {
    this.firstWidth = firstWidth;
    this.amountsPerUnit = amountsPerUnit;
    this.edges = Array.from({ length: LAST_BUCKET + 1 }, (_, index) =>
      wholeAmount(((firstWidth * (integerPower(RATIO, index) - 1)) / (RATIO - 1)) * amountsPerUnit),
    );
  }

  indexOf(amount: number): number {
    const value = amount / this.amountsPerUnit;
    if (value < this.firstWidth) return 0;
    const index = Math.log((value * (RATIO - 1)) / this.firstWidth + 1) / Math.log(RATIO);
    return Math.min(LAST_BUCKET, Math.trunc(index));
  }

  /** The last bucket has no end, and answers with its start. */
  upperEdge(index: number): number {
    return this.edges[Math.min(index + 1, LAST_BUCKET)] ?? 0;
  }
}

export const BUCKETS: Record<Resource, Buckets> = {
  cpu: new Buckets(0.01, 1000),
  memory: new Buckets(1e7, 1),
};
