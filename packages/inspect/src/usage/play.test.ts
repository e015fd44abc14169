import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { play } from './play.ts';
import { NotSimulatedError } from './set-usage.ts';

const frame = (atMs, memory) => ({ atMs, usage: { cpu: memory, memory } });
const NEVER = new AbortController().signal;

describe('playing a trace', () => {
  let nowMs;

  beforeEach(() => {
    nowMs = 0;
    mock.method(performance, 'now', () => nowMs);
  });
  afterEach(() => mock.restoreAll());

  it('keeps the peak of frames that a slow cluster made late, and ends on the last values', async () => {
    const shown = [];
    await play([frame(0, 100), frame(1000, 900), frame(2000, 100)], NEVER, async ({ usage }) => {
      shown.push(Object.values(usage));
      nowMs += 3000;
    });
    assert.deepEqual(shown, [
      [100, 100],
      [500, 900],
      [100, 100],
    ]);
  });

  it('tries a frame that meets no pod again, and fails if none comes', async () => {
    const tried = [];
    const playing = play([frame(0, 100), frame(1000, 900)], NEVER, async ({ usage }) => {
      nowMs += 15_000;
      if (tried.push(usage.memory) > 1) throw new NotSimulatedError('no pod');
    });
    await assert.rejects(playing, /no pod/);
    assert.deepEqual(tried, [100, 900, 900]);
  });

  it('stops while a call hangs', async () => {
    const stop = new AbortController();
    const show = mock.fn(() => new Promise(() => stop.abort()));
    await play([frame(0, 100), frame(1000, 900)], stop.signal, show);
    assert.equal(show.mock.callCount(), 1);
  });
});
