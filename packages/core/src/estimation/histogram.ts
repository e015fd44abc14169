import { LAST_BUCKET, type Buckets } from './buckets.ts';

const NEGLIGIBLE_WEIGHT = 0.0001;
const MOST_HALF_LIVES_FROM_REFERENCE = 100;
// References are multiples of the half-life, counted from year 1 as Go counts them.
const YEAR_ONE_MS = -62_135_596_800_000;

/** Weights by bucket index, and the moment at which a sample weighs its face value. */
export interface HistogramWeights {
  weights: [bucket: number, weight: number][];
  total: number;
  referenceMs: number | undefined;
}

/**
 * A histogram in which a sample weighs twice as much as one taken a half-life before it.
 * It stores only the span of buckets that have been used, which is a handful for most containers.
 */
export class DecayingHistogram {
  readonly halfLifeMs: number;
  private readonly buckets: Buckets;
  private weights: number[] = [];
  private firstStored = 0;
  private low = LAST_BUCKET;
  private high = 0;
  private total = 0;
  private referenceMs = YEAR_ONE_MS;

  constructor(buckets: Buckets, halfLifeMs: number) {
    this.buckets = buckets;
    this.halfLifeMs = halfLifeMs;
  }

  get isEmpty(): boolean {
    return this.weightAt(this.low) < NEGLIGIBLE_WEIGHT;
  }

  /** The upper edge of the highest bucket in use. */
  get highest(): number {
    return this.isEmpty ? 0 : this.buckets.upperEdge(this.high);
  }

  add(amount: number, weight: number, timeMs: number): void {
    const decayed = weight * this.factorAt(timeMs);
    this.addToBucket(this.buckets.indexOf(amount), decayed);
    this.total += decayed;
  }

  subtract(amount: number, weight: number, timeMs: number): void {
    const decayed = weight * this.factorAt(timeMs);
    const bucket = this.buckets.indexOf(amount);
    const less = (value: number): number => (value - decayed < NEGLIGIBLE_WEIGHT ? 0 : value - decayed);
    this.setWeight(bucket, less(this.weightAt(bucket)));
    this.total = less(this.total);
    this.trim();
  }

  /** The upper edge of the bucket that holds the percentile, without interpolation; 0 when empty. */
  percentile(fraction: number): number {
    if (this.isEmpty) return 0;
    const threshold = fraction * this.total;
    let sum = 0;
    let bucket = this.low;
    for (; bucket < this.high; bucket++) {
      sum += this.weightAt(bucket);
      if (sum >= threshold) break;
    }
    return this.buckets.upperEdge(bucket);
  }

  export(): HistogramWeights {
    const weights: HistogramWeights['weights'] = [];
    for (let bucket = this.low; bucket <= this.high; bucket++) weights.push([bucket, this.weightAt(bucket)]);
    const referenceMs = this.referenceMs === YEAR_ONE_MS ? undefined : this.referenceMs;
    return { weights, total: this.total, referenceMs };
  }

  /** Adds weights that decay at this histogram's half-life. */
  merge({ weights, total, referenceMs = YEAR_ONE_MS }: HistogramWeights): void {
    if (weights.length === 0) return;
    if (referenceMs > this.referenceMs) this.shiftTo(referenceMs);
    const factor = 2 ** ((referenceMs - this.referenceMs) / this.halfLifeMs);
    for (const [bucket, weight] of weights) this.addToBucket(bucket, weight * factor);
    this.total += total * factor;
  }

  private factorAt(timeMs: number): number {
    if (timeMs > this.referenceMs + MOST_HALF_LIVES_FROM_REFERENCE * this.halfLifeMs) this.shiftTo(timeMs);
    return 2 ** ((timeMs - this.referenceMs) / this.halfLifeMs);
  }

  private shiftTo(timeMs: number): void {
    const referenceMs = Math.round((timeMs - YEAR_ONE_MS) / this.halfLifeMs) * this.halfLifeMs + YEAR_ONE_MS;
    const factor = 2 ** Math.round((this.referenceMs - referenceMs) / this.halfLifeMs);
    for (let bucket = this.low; bucket <= this.high; bucket++) {
      this.setWeight(bucket, this.weightAt(bucket) * factor);
    }
    this.total *= factor;
    this.referenceMs = referenceMs;
    this.trim();
  }

  private addToBucket(bucket: number, weight: number): void {
    const sum = this.weightAt(bucket) + weight;
    this.setWeight(bucket, sum);
    if (sum < NEGLIGIBLE_WEIGHT) return;
    this.low = Math.min(this.low, bucket);
    this.high = Math.max(this.high, bucket);
  }

  private trim(): void {
    while (this.low < LAST_BUCKET && this.weightAt(this.low) < NEGLIGIBLE_WEIGHT) this.low++;
    while (this.high > 0 && this.weightAt(this.high) < NEGLIGIBLE_WEIGHT) this.high--;
  }

  private weightAt(bucket: number): number {
    return bucket < this.firstStored ? 0 : (this.weights[bucket - this.firstStored] ?? 0);
  }

  private setWeight(bucket: number, weight: number): void {
    if (this.weights.length === 0) this.firstStored = bucket;
    const first = Math.min(this.firstStored, bucket);
    const length = Math.max(this.firstStored + this.weights.length, bucket + 1) - first;
    if (length > this.weights.length) {
      // A new array of the exact size, since `push` reserves room for sixteen more.
      this.weights = Array.from({ length }, (_, index) => this.weightAt(first + index));
      this.firstStored = first;
    }
    this.weights[bucket - first] = weight;
  }
}

/** The same weights as they stand at `timeMs`, which becomes their reference. */
export function rebased(stored: HistogramWeights, halfLifeMs: number, timeMs: number): HistogramWeights {
  const halfLives = ((stored.referenceMs ?? timeMs) - timeMs) / halfLifeMs;
  const factor = 2 ** Math.min(halfLives, MOST_HALF_LIVES_FROM_REFERENCE);
  return {
    weights: stored.weights.map(([bucket, weight]) => [bucket, weight * factor]),
    total: stored.total * factor,
    referenceMs: timeMs,
  };
}
