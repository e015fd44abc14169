import assert from 'node:assert/strict';
import fc from 'fast-check';
import { weightedQuantile } from 'simple-statistics';
import { DAY_MS, MIB } from '../units/index.ts';
import { BUCKETS, DecayingHistogram } from './index.ts';

const START_MS = Date.UTC(2025, 0, 1);

describe('buckets', () => {
  it("have upstream's edges, to the byte", () => {
    const sum = (buckets) =>
      Array.from({ length: 175 }, (_, index) => buckets.upperEdge(index)).reduce((a, b) => a + b);
    assert.deepEqual([sum(BUCKETS.cpu), sum(BUCKETS.memory)], [21408217, 21408297586917]);
    assert.deepEqual(
      [1, 2, 3].map((index) => BUCKETS.memory.upperEdge(index)),
      [20499999, 31524999, 43101249],
    );
  });

  for (const [resource, amount, index] of [
    ['cpu', 9, 0],
    ['cpu', 20, 1],
    ['cpu', 21, 2],
    ['cpu', 1000, 36],
    ['memory', 20500000, 1],
    ['memory', 31525000, 2],
    ['memory', 1024 * MIB, 37],
    ['memory', 1e18, 175],
  ]) {
    it(`put ${resource} ${amount} in bucket ${index}`, () =>
      assert.equal(BUCKETS[resource].indexOf(amount), index));
  }
});

describe('a decaying histogram', () => {
  const sample = fc.record({
    amount: fc.integer({ min: 0, max: 64_000 }),
    ageMs: fc.integer({ min: 0, max: 8 * DAY_MS }),
  });
  const samples = fc.array(sample, { minLength: 1, maxLength: 200 });
  const filled = (list) => {
    const histogram = new DecayingHistogram(BUCKETS.cpu, DAY_MS);
    for (const { amount, ageMs } of list.toSorted((a, b) => b.ageMs - a.ageMs))
      histogram.add(amount, 1, START_MS - ageMs);
    return histogram;
  };
  // Weights that sum to the threshold exactly may fall either way.
  const isNear = (histogram, fraction, exact) =>
    exact(fraction - 1e-9) <= histogram.percentile(fraction) &&
    histogram.percentile(fraction) <= exact(fraction + 1e-9);

  it('gives the bucket of the percentile that simple-statistics finds in the samples themselves', () => {
    fc.assert(
      fc.property(samples, fc.constantFrom(0.5, 0.9, 0.95, 0.99), (list, fraction) => {
        const weights = list.map(({ ageMs }) => 0.5 ** (ageMs / DAY_MS));
        const exact = (p) =>
          BUCKETS.cpu.upperEdge(
            BUCKETS.cpu.indexOf(
              weightedQuantile(
                list.map(({ amount }) => amount),
                weights,
                p,
              ),
            ),
          );
        assert.ok(isNear(filled(list), fraction, exact));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('merged from two halves is the whole', () => {
    fc.assert(
      fc.property(samples, samples, (left, right) => {
        const merged = filled(left);
        merged.merge(filled(right).export());
        const whole = filled([...left, ...right]);
        assert.ok(isNear(merged, 0.9, (p) => whole.percentile(p)));
      }),
      { seed: 2 },
    );
  });

  it('forgets a value over years of samples, and stays finite', () => {
    const histogram = filled([{ amount: 8000, ageMs: 0 }]);
    for (let day = 1; day <= 3000; day++) histogram.add(500, 1, START_MS + day * DAY_MS);
    assert.deepEqual([histogram.percentile(1), histogram.highest], [511, 511]);
    assert.ok(Number.isFinite(histogram.export().total));
  });
});
