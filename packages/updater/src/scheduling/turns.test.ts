import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Turns } from './turns.ts';

describe('turns in the actions queue', () => {
  let stop;
  beforeEach(() => (stop = new AbortController()));
  afterEach(() => stop.abort());

  function open(options) {
    const added = [];
    const queue = { add: (key, priority) => added.push({ key, priority, atMs: performance.now() }) };
    const defaults = { rate: { perSecond: -1, burst: 1 }, freeSlots: () => Infinity, isOpen: () => true };
    const turns = new Turns({ ...defaults, ...options, queue, signal: stop.signal });
    const first = async (count) => {
      while (added.length < count) await sleep(5, undefined, { signal: stop.signal });
      return added.slice(0, count);
    };
    return { turns, first };
  }

  it('go to the most urgent, as far as the slots reach, and past them for one that needs none', async () => {
    const { turns, first } = open({ freeSlots: () => 2 });
    for (const [key, urgency] of Object.entries({ wasteful: 1.5, starved: 2.9, short: 2.1 }))
      turns.request(key, { urgency, needsSlot: true });
    turns.request('free', { urgency: 1.1, needsSlot: false });
    const added = await first(3);
    assert.deepEqual(
      added.map(({ key }) => key),
      ['starved', 'short', 'free'],
    );
    assert.ok(added[0].priority < added[1].priority);
    assert.equal(turns.isGranted('wasteful'), false);
    turns.end('short');
    assert.ok((await first(4)) && turns.isGranted('wasteful'));
  });

  it('go to no VPA out of turn, while a more urgent one has yet to be looked at again', async () => {
    const { turns, first } = open();
    const [starved, wasteful] = [2.9, 1.5].map((urgency) => ({ urgency, needsSlot: true }));
    turns.request('small', starved);
    turns.request('large', wasteful);
    await first(2);
    for (const key of ['small', 'large']) turns.finish(key);
    turns.requestAgain('large', wasteful);
    assert.equal(turns.has('large'), false);
    turns.end('small');
    turns.requestAgain('large', wasteful);
    assert.equal((await first(3))[2].key, 'large');
  });

  it('keep to the rate, and drop nobody', async () => {
    const { turns, first } = open({ rate: { perSecond: 20, burst: 1 } });
    const startedMs = performance.now();
    for (const key of 'abcdefg') turns.request(key, { urgency: 1, needsSlot: false });
    assert.ok((await first(7))[6].atMs - startedMs >= 290);
  });

  it('are sent again when Redis has lost the job', async () => {
    const { turns, first } = open();
    turns.request('web', { urgency: 1, needsSlot: true });
    assert.deepEqual(
      (await first(2)).map(({ key }) => key),
      ['web', 'web'],
    );
  });
});
