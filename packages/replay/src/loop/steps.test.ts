import assert from 'node:assert/strict';
import { DAY_MS, MINUTE_MS } from '@snug/core/units';
import { plotSeries } from '../report/plot.ts';
import { scoreSeries } from './scores.ts';
import { stepsMs } from './steps.ts';

const at = (minutes) =>
  minutes.map((minute) => ({ timeMs: minute * MINUTE_MS, cpuCores: 1, memoryBytes: 1 }));

describe('a series with gaps', () => {
  for (const [name, minutes, expected] of [
    ['a gap', [0, 5, 10, 900, 905], [5, 5, 5, 5, 5]],
    ['a lone sample in a gap', [0, 5, 10, 900, 2000, 2005], [5, 5, 5, 5, 5, 5]],
    ['a stray first sample', [0, 900, 905, 910], [5, 5, 5, 5]],
    ['a step that grows', [0, 1, 2, 7, 12, 17, 22], [5, 1, 1, 5, 5, 5, 5]],
    ['one sample', [0], [1]],
  ]) {
    it(`weighs samples by their step, given ${name}`, () => {
      assert.deepEqual(
        stepsMs(at(minutes)).map((stepMs) => stepMs / MINUTE_MS),
        expected,
      );
    });
  }

  it('counts changes over the days that have samples', () => {
    const samples = at([0, 720, 14_400, 15_120]);
    const changes = ['create', 'resize', 'resize', 'resize'].map((action, index) => ({
      ...samples[index],
      action,
    }));
    assert.equal(samples.at(-1).timeMs, 10.5 * DAY_MS);
    assert.equal(scoreSeries(samples, changes, 0).changes_per_day, 2);
  });

  it('is not drawn across them', () => {
    const { usage } = plotSeries(at([0, 5, 10, 900, 905]), { runs: [] }, { seriesCount: 1, warmUpMs: 0 });
    assert.deepEqual(usage[1], [1, 1, 1, 1, null, 1, 1]);
  });
});
