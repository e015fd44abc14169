import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ExternalMetrics } from './external-metrics.ts';

const NAMESPACES = new Map(Array.from({ length: 500 }, (_, index) => [`team-${index}`, ['web']]));

describe('reading external metrics', () => {
  let nowMs, calls;

  /** Eight calls wait out their 15 s together. */
  function slowSource(answer) {
    const list = async () => {
      const endMs = nowMs + 15_000;
      calls++;
      await nextTurn();
      nowMs = endMs;
      return answer();
    };
    const context = { kube: { list }, log: { warn() {} }, signal: new AbortController().signal };
    return new ExternalMetrics(context, { metrics: { cpu: 'cpu' }, containerLabel: 'name' });
  }

  beforeEach(() => {
    [nowMs, calls] = [0, 0];
    mock.method(performance, 'now', () => nowMs);
  });
  afterEach(() => mock.restoreAll());

  it('gives up a pass once the adapter has hung for a minute', async () => {
    await assert.rejects(slowSource(() => assert.fail('timed out')).read(NAMESPACES), /timed out/);
    assert.equal(calls, 40);
  });

  it("takes no other pod's value from an adapter that ignores the selector", async () => {
    const item = (pod_name, value) => ({
      metricLabels: { pod_name, name: 'app' },
      timestamp: '2026-01-01T00:00:00Z',
      value,
    });
    const readings = await slowSource(() => [item('web', '1'), item('db', '9')]).read(
      new Map([['shop', ['web']]]),
    );
    assert.deepEqual(
      readings.get('shop/web').map(({ cpu }) => cpu),
      [1000],
    );
  });

  it('keeps what a slow adapter has given in three minutes, and starts elsewhere next time', async () => {
    const value = {
      metricLabels: { pod: 'web', name: 'app' },
      timestamp: '2026-01-01T00:00:00Z',
      value: '1',
    };
    const source = slowSource(() => [value]);
    const starts = [0, 0.5];
    mock.method(Math, 'random', () => starts.shift());
    const first = await source.read(NAMESPACES);
    assert.deepEqual([first.size, nowMs], [104, 195_000]);
    assert.ok(!first.has('team-250/web') && (await source.read(NAMESPACES)).has('team-250/web'));
  });
});
