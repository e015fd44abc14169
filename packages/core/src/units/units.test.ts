import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  amountOf,
  formatAmount,
  formatQuantity,
  parseDuration,
  parseQuantity,
  readableAmount,
  readablePair,
  readableDuration,
  tryParseDuration,
  tryParseQuantity,
} from './index.ts';

const seeded = { seed: 1, numRuns: 500 };

describe('quantities', () => {
  for (const [text, canonical] of [
    ['0.5', '500m'],
    ['1000m', '1'],
    ['1.5Gi', '1536Mi'],
    ['262144000', '262144k'],
    ['256000Ki', '250Mi'],
    ['0.5Ki', '512'],
    ['1e9', '1e9'],
    ['12e2', '1200'],
    ['+.5', '500m'],
    ['5.', '5'],
    ['-1.5', '-1500m'],
    ['0Mi', '0'],
    ['0.1n', '1n'],
    ['1E', '1E'],
    ['599.57Mi', '628694712320m'],
    ['1e99999', '9223372036854775807'],
    ['1e-99999', '1e-9'],
  ]) {
    it(`prints ${text} as ${canonical}`, () => assert.equal(formatQuantity(parseQuantity(text)), canonical));
  }

  for (const text of ['', '.', 'm', '1 Gi', '1gi', '1K', '1,5', '1e', '0x10', 'NaN', '9'.repeat(65)]) {
    it(`refuses "${text.slice(0, 10)}"`, () => assert.throws(() => parseQuantity(text), /is not a quantity/));
  }

  it('rounds amounts up', () => {
    assert.deepEqual(
      [amountOf('cpu', '1n'), amountOf('cpu', '799971357n'), amountOf('cpu', 2), amountOf('memory', '1500m')],
      [1, 800, 2000, 2],
    );
  });

  it('prints amounts as upstream stores them', () => {
    assert.deepEqual(
      [25, 1000, 1e14].map((amount) => formatAmount('cpu', amount)),
      ['25m', '1', '100G'],
    );
    assert.deepEqual(
      [262_144_000, 65_536_000, 628_694_953, 1e14].map((amount) => formatAmount('memory', amount)),
      ['250Mi', '64000Ki', '628694953', '97656250000Ki'],
    );
  });

  it('rounds for people', () => {
    assert.deepEqual(
      [
        readableAmount('cpu', 920),
        readableAmount('cpu', 1168),
        readableAmount('memory', 476_450_463),
        readableAmount('memory', 1.25 * 2 ** 30),
        readableAmount('memory', 0),
      ],
      ['920m', '1.17', '454Mi', '1.25Gi', '0'],
    );
  });

  it('does not round two amounts into one', () => {
    assert.deepEqual(readablePair('cpu', 1168, 1170), ['1168m', '1170m']);
    assert.deepEqual(readablePair('memory', 363 * 2 ** 20, 380_700_001), ['363Mi', '380700001']);
    assert.deepEqual(readablePair('cpu', 1168, 1168), ['1.17', '1.17']);
    assert.deepEqual(readablePair('cpu', 1168, 1200), ['1.17', '1.2']);
  });

  it('reads back every amount that it prints', () => {
    const family = fc.constantFrom('decimal', 'binary', 'exponent');
    const amount = fc
      .tuple(fc.nat(5000), fc.constantFrom(1, 1000, 1024, 2 ** 30, 1e9))
      .map(([a, b]) => a * b);
    fc.assert(
      fc.property(
        fc.constantFrom('cpu', 'memory'),
        amount,
        family,
        (resource, value, kind) => amountOf(resource, formatAmount(resource, value, kind)) === value,
      ),
      seeded,
    );
  });

  it("accepts exactly what the CRD's pattern accepts, with whole exponents", () => {
    const pattern = /^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
    const text = fc.string({ unit: fc.constantFrom(...'019.+-eEiKMmk '.split('')), maxLength: 6 });
    fc.assert(
      fc.property(text, (value) => (tryParseQuantity(value) !== undefined) === pattern.test(value)),
      { ...seeded, numRuns: 5000 },
    );
  });
});

describe('durations', () => {
  for (const [text, durationMs] of [
    ['0', 0],
    ['90s', 90_000],
    ['1h30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['24h0m0s', 86_400_000],
    ['-2m', -120_000],
    ['250ms', 250],
    ['1d12h', 129_600_000],
    ['1000us', 1],
  ]) {
    it(`reads ${text}`, () => assert.equal(parseDuration(text), durationMs));
  }

  for (const text of ['', '5', 'h', '1h30', '1 h', '1x', '--1s']) {
    it(`refuses "${text}"`, () => assert.throws(() => parseDuration(text), /is not a duration/));
  }

  it('prints text that reads back, short by less than its smaller unit', () => {
    fc.assert(
      fc.property(fc.nat(2e9), (durationMs) => {
        const shortfallMs = durationMs - parseDuration(readableDuration(durationMs));
        return shortfallMs >= 0 && shortfallMs < Math.max(1000, durationMs / 24);
      }),
      seeded,
    );
  });

  it('gives a finite number or nothing for any text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'09.+-hmsdµ'.split('')), maxLength: 8 });
    fc.assert(
      fc.property(text, (value) => Number.isFinite(tryParseDuration(value) ?? 0)),
      seeded,
    );
  });
});
