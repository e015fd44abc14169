import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { WakeUps } from './wake-ups.ts';

describe('waking a VPA while 50 replacements are pending', () => {
  let wakeUps, jobs, looks, isRedisUp, withTurns;

  beforeEach(() => {
    mock.timers.enable({ apis: ['setTimeout'] });
    [jobs, looks, isRedisUp, withTurns] = [[], [], true, new Set()];
    wakeUps = new WakeUps({
      drift: { add: async (key) => isRedisUp && jobs.push(key) > 0 },
      horizonMs: 120_000,
      needsJob: (key) => key !== 'mid-update',
      goesOnByItself: (key) => withTurns.has(key),
      lookAt: (keys) => looks.push(...keys),
      pendingReplacements: () => 50,
    });
    // The pace is set at each round of looks.
    wakeUps.glance('mid-update');
    mock.timers.tick(25);
    looks = [];
  });
  afterEach(() => mock.timers.reset());

  it('sends one job for news of another VPA after 25 ms', () => {
    wakeUps.wake('mid-update');
    wakeUps.wake('switched');
    wakeUps.wake('switched');
    mock.timers.tick(25);
    assert.deepEqual({ jobs, looks }, { jobs: ['switched'], looks: [] });
  });

  it('follows an update under way once a second, without a job', () => {
    wakeUps.wake('mid-update');
    mock.timers.tick(999);
    wakeUps.wake('mid-update');
    assert.deepEqual(looks, []);
    mock.timers.tick(1);
    assert.deepEqual({ jobs, looks }, { jobs: [], looks: ['mid-update'] });
  });

  it('lets a VPA rest for twice as long as its slow look took, and holds up no other', () => {
    wakeUps.restAfterLook('huge', 400);
    wakeUps.restAfterLook('small', 2);
    for (const key of ['huge', 'small']) wakeUps.wake(key);
    wakeUps.glance('huge');
    mock.timers.tick(800);
    assert.deepEqual(jobs, ['small']);
    mock.timers.tick(25);
    assert.deepEqual({ jobs, looks }, { jobs: ['small', 'huge'], looks: [] });
  });

  it('lets it rest again while its turns go on, five times at most', () => {
    for (const key of ['going', 'stopping']) {
      withTurns.add(key);
      wakeUps.restAfterLook(key, 100);
      wakeUps.wake(key);
    }
    const jobsAfterRests = [1, 2, 3, 4, 5].map((rest) => {
      if (rest === 2) withTurns.delete('stopping');
      for (const ms of [200, 25]) mock.timers.tick(ms);
      return jobs.join();
    });
    assert.deepEqual(jobsAfterRests, ['', 'stopping', 'stopping', 'stopping', 'stopping,going']);
  });

  it("counts on a quota's usage only for a VPA that is due, or that a quota caps", () => {
    const capped = (reason) => ({ containers: [{ caps: [{ reason }] }] });
    for (const [key, verdict] of Object.entries({
      settled: { urgency: 0, sizing: capped('LimitRange') },
      due: { urgency: 1 },
      capped: { urgency: 0, sizing: capped('ResourceQuota') },
    }))
      wakeUps.expect(key, { verdicts: [verdict] }, Infinity, 0);
    assert.deepEqual([...wakeUps.waitersFor('quota')], ['due', 'capped']);
  });

  it("tells of a budget's change only in its namespace", () => {
    for (const key of ['shop/web', 'shop-2/web'])
      wakeUps.expect(key, { verdicts: [{ reason: 'DisruptionBudget' }] }, Infinity, 0);
    wakeUps.announce('budget', 'shop');
    mock.timers.tick(200);
    mock.timers.tick(25);
    assert.deepEqual(jobs, ['shop/web']);
  });

  it('looks for itself when Redis takes no job', async () => {
    isRedisUp = false;
    wakeUps.wake('switched');
    mock.timers.tick(25);
    await nextTurn();
    mock.timers.tick(1000);
    assert.deepEqual(looks, ['switched']);
  });
});
