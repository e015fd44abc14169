import assert from 'node:assert/strict';
import { DAY_MS, MINUTE_MS } from '@snug/core/units';
import { plotSeries } from '../report/plot.ts';
import { coverageWarnings } from './coverage.ts';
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

  it('weighs a sample after a gap the same, whenever the next ones come', () => {
    const past = [0, 5, 10, 15, 20, 25, 30, 90, 150];
    const lastOfPast = (future) => stepsMs(at([...past, ...future]))[past.length - 1] / MINUTE_MS;
    assert.deepEqual([[], [155, 160, 165, 170, 175], [210, 270, 330, 390, 450]].map(lastOfPast), [5, 5, 5]);
  });

  const hours = (from, to, step = 5) =>
    Array.from({ length: ((to - from) * 60) / step }, (_, index) => from * 60 + index * step);
  for (const [name, minutes, expected] of [
    ['three whole days', hours(0, 72), /^$/],
    ['a step of ten minutes', hours(0, 72, 10), /^$/],
    ['a step of an hour', hours(0, 72, 60), /^a step of 1h hides peaks/],
    ['fine steps with long gaps', [...hours(0, 30), ...hours(40, 50), ...hours(70, 80)], /^$/],
    ['one day', hours(0, 24), /^not scored/],
    ['two days and a bit', hours(0, 51), /^only 2h55m is scored/],
    ['a gap in place of the warm-up', [0, ...hours(120, 144)], /^samples cover only 5m of the warm-up/],
  ]) {
    it(`says what the scores are worth, given ${name}`, () =>
      assert.match(coverageWarnings(at(minutes), 2 * DAY_MS).join(), expected));
  }

  it('scores a step by the minutes that ran in it', () => {
    const samples = at([0, 5, 10]).map((sample, index) => ({
      ...sample,
      ...(index === 2 ? { cpuCores: 2, minutes: 1 } : { cpuCores: 0.5, minutes: 4 }),
    }));
    const changes = [{ timeMs: 0, action: 'create', cpuCores: 1, memoryBytes: 1 }];
    const { cpu_shortfall: shortfall, cpu_unmet: unmet } = scoreSeries(samples, changes, 0);
    assert.deepEqual([shortfall, unmet], [1 / 5, 1 / 4]);
  });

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
