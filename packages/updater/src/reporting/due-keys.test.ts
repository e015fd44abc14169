import assert from 'node:assert/strict';
import { DueKeys } from './due-keys.ts';

describe('keys that wait out a delay', () => {
  for (const [name, added, nowMs, taken] of [
    ['are not taken early', [['a', 500, 0]], 499, []],
    [
      'go by their delay, and then in their order',
      [
        ['a', 900, 0],
        ['b', 500, 1],
        ['c', 500, 2],
      ],
      900,
      ['b', 'c', 'a'],
    ],
    [
      'do not wait behind a shorter delay that is not over',
      [
        ['a', 900, 0],
        ['b', 500, 800],
      ],
      900,
      ['a'],
    ],
    [
      'keep their time when they are added again',
      [
        ['a', 500, 0],
        ['a', 500, 400],
      ],
      500,
      ['a'],
    ],
    [
      'start afresh under another delay',
      [
        ['a', 500, 0],
        ['a', 900, 100],
      ],
      999,
      [],
    ],
    [
      'are taken once after a change of delay',
      [
        ['a', 900, 0],
        ['a', 500, 100],
      ],
      900,
      ['a'],
    ],
  ] as const) {
    it(name, () => {
      const keys = new DueKeys();
      for (const [key, delayMs, atMs] of added) keys.add(key, delayMs, atMs);
      const sizeBefore = keys.size;
      assert.deepEqual(Array.from(added, () => keys.take(nowMs)).filter(Boolean), taken);
      assert.equal(keys.size, sizeBefore - taken.length);
    });
  }
});
