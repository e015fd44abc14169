import assert from 'node:assert/strict';
import { WatchPace } from './watch-pace.ts';

describe('the pace of a watch', () => {
  for (const [name, expectedMs, { gatherMs = 100, earlier = 20, isBehind = false, nowMs = 6030 }] of [
    ['rests until the next shared moment after a busy second', 70, {}],
    ['reads on after a quiet second', 0, { earlier: 19 }],
    ['reads on during a single burst', 0, { earlier: 500, nowMs: 5990 }],
    ['reads on when the busy second is long past', 0, { nowMs: 7030 }],
    ['reads on while more is waiting', 0, { isBehind: true }],
    ['reads on in a process that gathers nothing', 0, { gatherMs: 0 }],
  ]) {
    it(name, () => {
      const pace = new WatchPace(gatherMs);
      pace.restAfter(earlier, false, 5500);
      assert.equal(pace.restAfter(1, isBehind, nowMs), expectedMs);
    });
  }
});
