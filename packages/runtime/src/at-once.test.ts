import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { forEachAtOnce } from './at-once.ts';

describe('work on several items at once', () => {
  it('takes each item once, in order, and no more at a time than the limit', async () => {
    const started = [];
    let [running, mostRunning] = [0, 0];
    await forEachAtOnce(new Set('abcde'), 2, async (item, index) => {
      started.push(`${item}${index}`);
      mostRunning = Math.max(mostRunning, ++running);
      await nextTurn();
      running--;
    });
    assert.deepEqual(started, ['a0', 'b1', 'c2', 'd3', 'e4']);
    assert.deepEqual({ running, mostRunning }, { running: 0, mostRunning: 2 });
  });

  it('rejects with a failure', async () => {
    await assert.rejects(
      forEachAtOnce(['a'], 2, () => Promise.reject(new Error('refused'))),
      /refused/,
    );
  });
});
