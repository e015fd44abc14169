import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS, VpaModel } from '@snug/core/estimation';
import { DAY_MS, HOUR_MS, MIB } from '@snug/core/units';
import { readUsageHistory } from './usage-history.ts';

describe('eight days of history', () => {
  it('are eight whole days, so that a peak of 36 hours ago still sets the target', async () => {
    const endMs = Date.UTC(2026, 0, 9);
    const queryRange = async (query, range) => {
      const points = [];
      for (let timeMs = range.startMs; timeMs <= range.endMs; timeMs += range.stepMs)
        points.push([timeMs, (timeMs === endMs - 36 * HOUR_MS ? 2000 : 400) * MIB]);
      return query.includes('memory') ? [{ labels: { pod: 'web', container: 'app' }, points }] : [];
    };
    const query = { startMs: endMs - 8 * DAY_MS, endMs, stepMs: HOUR_MS };
    const [{ samples }] = await readUsageHistory({ queryRange }, query);
    assert.equal(samples.length, 8 * 24);

    const model = new VpaModel({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS);
    for (const sample of samples) model.addSample('app', sample);
    assert.equal(Math.round(model.recommend(endMs)[0].memory.target / MIB), 2422);
  });
});
