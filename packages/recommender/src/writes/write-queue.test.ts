import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { MINUTE_MS } from '@snug/core/units';
import {
  CHECKPOINT_PERIOD_MS,
  isTurnOf,
  pacedWritesPerMinute,
  scaledPeriodMs,
  STATUS_PERIOD_MS,
} from './cadence.ts';
import { pacedWaitMs, WriteQueue } from './write-queue.ts';

function queueOf(write, workers = 1) {
  const errors = [];
  const queue = new WriteQueue({
    workers,
    pacedPerMinute: () => 0.001,
    write,
    onError: (job) => errors.push(job),
  });
  return { queue, errors };
}

describe('the queue of writes', () => {
  it('goes by lane and then by weight, and writes a job once', async () => {
    const written = [];
    const { queue } = queueOf(async (job) => written.push(job));
    queue.add('under way', 'now');
    queue.add('light', 'paced', 0.1);
    queue.add('heavy', 'paced', 3);
    queue.add('promoted', 'paced');
    queue.add('routine', 'routine');
    queue.add('routine', 'paced', 9);
    queue.add('promoted', 'now');
    await nextTurn();
    assert.deepEqual(written, ['under way', 'promoted', 'routine', 'heavy', 'light']);
  });

  for (const [name, weight, burst] of [
    ['notable', 0.1, 200],
    ['light', 0.05, 40],
  ]) {
    it(`holds ${name} paced writes back after ${burst}, and no others`, async () => {
      const written = [];
      const { queue } = queueOf(async (job) => written.push(job), 10);
      for (let job = 0; job < 300; job++) queue.add(job, 'paced', weight);
      await nextTurn();
      queue.add('urgent', 'now');
      await nextTurn();
      assert.deepEqual([written.length, written.at(-1), queue.length], [burst + 1, 'urgent', 300 - burst]);
      await queue.stop();
    });
  }

  for (const [name, tokens, perMinute, waitMs] of [
    ['gathers paced writes for five seconds', 0.5, 200, 5000],
    ['waits longer where no write is earned by then', -3, 30, 8000],
    ['waits less for 75,000 VPAs, which would else lose budget', 0, pacedWritesPerMinute(75_000), 400],
  ]) {
    it(name, () => assert.equal(pacedWaitMs(tokens, perMinute / MINUTE_MS), waitMs));
  }

  it('runs a job that is added while it runs afterwards, never beside it', async () => {
    const steps = [];
    const { queue } = queueOf(async () => {
      if (steps.push('start') === 1) queue.add('job', 'now');
      await Promise.resolve();
      steps.push('end');
    }, 10);
    queue.add('job', 'now');
    await nextTurn();
    assert.deepEqual(steps, ['start', 'end', 'start', 'end']);
  });

  it('tries a failed job again, after the others', async () => {
    const written = [];
    let retried;
    const done = new Promise((resolve) => (retried = resolve));
    const { queue, errors } = queueOf(async (job) => {
      if (written.push(job) === 1) throw new Error('refused');
      if (written.length === 3) retried();
    });
    queue.add('bad', 'now');
    queue.add('good', 'now');
    await done;
    assert.deepEqual([written, errors], [['bad', 'good', 'bad'], ['bad']]);
  });
});

describe('routine writes', () => {
  it('come once a period for each VPA, evenly spread', () => {
    const phases = Array.from({ length: 1000 }, (_, index) => (index + 0.5) / 1000);
    for (let minute = 0; minute < 30; minute++) {
      const due = phases.filter((phase) =>
        isTurnOf(phase, CHECKPOINT_PERIOD_MS, minute * MINUTE_MS, (minute + 1) * MINUTE_MS),
      );
      assert.equal(due.length, 100);
    }
  });

  it('and paced ones together stay under 0.4 a minute for each of 1,000 VPAs', () => {
    const routine = [CHECKPOINT_PERIOD_MS, STATUS_PERIOD_MS].map(
      (periodMs) => (1000 * MINUTE_MS) / scaledPeriodMs(periodMs, 1, 1000),
    );
    assert.equal(Math.round(routine[0] + routine[1] + pacedWritesPerMinute(1000)), 333);
  });
});
