import assert from 'node:assert/strict';
import { historyRangeFrom } from './prometheus.ts';

describe('the range of a history', () => {
  const flags = { 'history-length': 86_400_000, 'history-resolution': 3_600_000 };

  for (const [now, end] of [
    ['12:00:00', '12:00:00'],
    ['12:59:59', '12:00:00'],
    ['13:00:00', '13:00:00'],
  ]) {
    it(`ends at ${end} when it is ${now}`, () => {
      assert.deepEqual(historyRangeFrom(flags, Date.parse(`2027-01-06T${now}Z`)), {
        startMs: Date.parse(`2027-01-05T${end}Z`),
        endMs: Date.parse(`2027-01-06T${end}Z`),
        stepMs: 3_600_000,
      });
    });
  }
});
