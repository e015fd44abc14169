import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { ExternalMetrics } from './external-metrics.ts';

describe('reading external metrics', () => {
  afterEach(() => mock.restoreAll());

  it('gives up a pass once the adapter has hung for a minute', async () => {
    let [nowMs, calls] = [0, 0];
    mock.method(performance, 'now', () => nowMs);
    const list = async () => {
      calls++;
      // Eight calls wait out their 15 s together.
      nowMs += 15_000 / 8;
      throw new Error('timed out');
    };
    const context = { kube: { list }, log: { warn() {} }, signal: new AbortController().signal };
    const source = new ExternalMetrics(context, { metrics: { cpu: 'cpu' }, containerLabel: 'name' });
    const namespaces = new Map(Array.from({ length: 500 }, (_, index) => [`team-${index}`, ['web']]));
    await assert.rejects(source.read(namespaces), /timed out/);
    assert.equal(calls, 40);
  });
});
