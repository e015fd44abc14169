import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { RelistPace } from './relist-pace.ts';

/** Asks for two pages, and ends the first. Says whether the second was fetched before then, and straight after. */
async function secondPage(pace, endFirst) {
  let first;
  let isFetched = false;
  const pages = Promise.allSettled([
    pace.run(() => new Promise((resolve, reject) => (first = { resolve, reject }))),
    pace.run(async () => (isFetched = true)),
  ]);
  await nextTurn();
  const before = isFetched;
  endFirst(first);
  for (let turn = 0; turn < 50; turn++) await Promise.resolve();
  return { before, atOnce: isFetched, outcomes: (await pages).map(({ status }) => status) };
}

describe('the pace of listing again', () => {
  it('fetches one page at a time, without a rest while no review comes', async () => {
    assert.deepEqual(await secondPage(new RelistPace(), ({ resolve }) => resolve()), {
      before: false,
      atOnce: true,
      outcomes: ['fulfilled', 'fulfilled'],
    });
  });

  it('rests after a page during which a review came', async () => {
    const pace = new RelistPace();
    const { atOnce, outcomes } = await secondPage(pace, ({ resolve }) => resolve(pace.noteReview()));
    assert.deepEqual([atOnce, outcomes], [false, ['fulfilled', 'fulfilled']]);
  });

  it('still takes turns and rests when it is hurried', async () => {
    const pace = new RelistPace();
    const hurried = { run: (fetchPage) => pace.run(fetchPage, true) };
    const { before, atOnce } = await secondPage(hurried, ({ resolve }) => resolve(pace.noteReview()));
    assert.deepEqual([before, atOnce], [false, false]);
  });

  it('asks for small pages only just after a review', () => {
    const [pace, now] = [new RelistPace(), mock.method(performance, 'now', () => 5000)];
    const sizes = [pace.pageSize];
    pace.noteReview();
    sizes.push(pace.pageSize);
    now.mock.mockImplementation(() => 5100);
    sizes.push(pace.pageSize);
    now.mock.restore();
    assert.deepEqual(sizes, [undefined, 20, undefined]);
  });

  it('goes on after a page that fails', async () => {
    const { outcomes } = await secondPage(new RelistPace(), ({ reject }) => reject(new Error('Gone')));
    assert.deepEqual(outcomes, ['rejected', 'fulfilled']);
  });

  it('goes on beside a page that hangs', async () => {
    const pace = new RelistPace();
    void pace.run(() => new Promise(() => {}));
    assert.equal(await pace.run(async () => 'page'), 'page');
  });
});
