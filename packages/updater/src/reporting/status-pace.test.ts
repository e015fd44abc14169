import assert from 'node:assert/strict';
import { statusDelayMs } from './status-pace.ts';

const settled = (status, reason, message = '') => [{ type: 'Settled', status, reason, message }];

describe("the pace of the updater's status writes, among 1,000 VPAs", () => {
  for (const [name, stored, wanted, delayMs] of [
    [
      "no change but another writer's",
      [...settled('True', 'UpToDate'), { type: 'LowConfidence' }],
      settled('True', 'UpToDate'),
      undefined,
    ],
    ['a new obstacle', settled('True', 'UpToDate'), settled('False', 'NoRoom'), 500],
    ['the end of one', settled('False', 'NoRoom'), settled('True', 'UpToDate'), 500],
    [
      'an update that may be over in a moment',
      settled('False', 'ClusterBusy'),
      settled('False', 'Updating'),
      30_000,
    ],
    ['a first word that all is well', [], settled('True', 'ModeOff'), 30_000],
    ['a first recommendation that is still to come', [], settled('False', 'AwaitingRecommendation'), 40_000],
    [
      'the next step of an update',
      settled('False', 'Updating', '1'),
      settled('False', 'Updating', '2'),
      30_000,
    ],
    ['new figures for an obstacle', settled('False', 'NoRoom', '1'), settled('False', 'NoRoom', '2'), 10_000],
    [
      'new figures while all is well',
      settled('True', 'WithinBounds', '1'),
      settled('True', 'WithinBounds', '2'),
      300_000,
    ],
  ]) {
    it(name, () => assert.equal(statusDelayMs(stored, wanted, 1000), delayMs));
  }
});
