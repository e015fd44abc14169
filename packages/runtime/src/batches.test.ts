import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { inBatches } from './batches.ts';

function recorded(longestWaitMs) {
  const batches = [];
  const ask = inBatches(
    longestWaitMs,
    (items) => new Promise((resolve, reject) => batches.push({ items: [...items], resolve, reject })),
  );
  return { ask, batches, started: () => batches.map(({ items }) => items) };
}

describe('work in batches', () => {
  it('never gives a caller the result of work that began before it asked', async () => {
    const { ask, batches, started } = recorded(60_000);
    const first = ask('a');
    await nextTurn();
    const later = Promise.all([ask('b'), ask('c')]);
    await nextTurn();
    assert.deepEqual(started(), [['a']]);
    batches[0].resolve(1);
    await nextTurn();
    assert.deepEqual(started(), [['a'], ['b', 'c']]);
    batches[1].resolve(2);
    assert.deepEqual([await first, await later], [1, [2, 2]]);
  });

  it('fails only the callers of a batch that fails', async () => {
    const { ask, batches, started } = recorded(60_000);
    const first = ask('a');
    await nextTurn();
    void ask('b');
    batches[0].reject(new Error('refused'));
    await assert.rejects(first, /refused/);
    await nextTurn();
    assert.deepEqual(started(), [['a'], ['b']]);
  });

  it('does not wait for ever behind work that hangs', async () => {
    const ask = inBatches(1, async ([item]) => (item === 'hangs' ? new Promise(() => {}) : item));
    void ask('hangs');
    await nextTurn();
    assert.equal(await ask('b'), 'b');
  });
});
