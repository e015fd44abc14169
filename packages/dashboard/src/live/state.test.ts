import assert from 'node:assert/strict';
import { stateOf } from './state.ts';

const settled = (status, reason) => ({ type: 'Settled', status, reason });
const lack = { type: 'UsageUnavailable', status: 'True', reason: 'NoPodReady' };

describe("a workload's state in the dashboard", () => {
  for (const [name, conditions, reason, isBlocked] of [
    ['nothing without an updater', [], undefined, undefined],
    ['that all is well', [settled('True', 'UpToDate')], 'UpToDate', false],
    ['progress', [settled('False', 'Updating')], 'Updating', false],
    ['a lack of usage in place of either', [settled('True', 'UpToDate'), lack], 'NoPodReady', true],
    ['that without an updater too', [lack], 'NoPodReady', true],
    ['an obstacle before all', [settled('False', 'NoRoom'), lack], 'NoRoom', true],
  ]) {
    it(`tells ${name}`, () => {
      const state = stateOf({ status: { conditions } });
      assert.deepEqual([state?.reason, state?.isBlocked], [reason, isBlocked]);
    });
  }
});
