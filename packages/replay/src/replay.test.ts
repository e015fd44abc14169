import assert from 'node:assert/strict';
import { join } from 'node:path';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { DAY_MS, HOUR_MS, MIB } from '@snug/core/units';
import { packageRoot } from '@snug/runtime';
import { combineScores, scoreSeries } from './loop/scores.ts';
import { replayTrace, summariseSources } from './replay.ts';
import { plotSeries } from './report/plot.ts';
import { ProgressBar } from './report/progress.ts';
import { findTraceFiles, readTrace } from './trace/index.ts';

const OPTIONS = {
  strategies: ['classic', 'adaptive'],
  mode: 'InPlaceOrRecreate',
  lean: 'balanced',
  estimation: DEFAULT_SETTINGS,
  warmUpMs: 2 * DAY_MS,
};
const point = (hour, cpuCores, memoryBytes, action?) => ({
  timeMs: hour * HOUR_MS,
  cpuCores,
  memoryBytes,
  action,
});

describe('scores', () => {
  const samples = [
    point(0, 9, 900),
    point(24, 1, 50),
    point(36, 3, 150),
    point(48, 3, 100),
    point(72, 4, 100),
  ];
  const changes = [point(0, 2, 100, 'create'), point(36, 4, 200, 'evict'), point(72, 1, 1, 'resize')];

  it('judge each sample after the warm-up against the request set strictly before it', () => {
    assert.deepEqual(scoreSeries(samples, changes, DAY_MS), {
      cpu_slack: (1 + 0 + 1 + 0) / (2 + 2 + 4 + 4),
      cpu_shortfall: 1 / 4,
      cpu_unmet: 1 / (1 + 3 + 3 + 4),
      cpu_unmet_cores: 1 / 4,
      cpu_reserved_cores: 3,
      memory_slack: (50 + 0 + 100 + 100) / 600,
      memory_overrun_days: 1 / 3,
      memory_reserved_bytes: 150,
      changes_per_day: 1,
      evictions_per_day: 0.5,
    });
  });

  it('are absent for a series that ends within the warm-up', () => {
    assert.equal(scoreSeries(samples, changes, 3 * DAY_MS), undefined);
  });

  it('combine as means, but for cores and bytes', () => {
    const combined = combineScores([
      { cpu_slack: 0.25, cpu_reserved_cores: 1 },
      { cpu_slack: 0.75, cpu_reserved_cores: 9 },
    ]);
    assert.deepEqual(combined, { cpu_slack: 0.5, cpu_reserved_cores: 10 });
  });
});

describe('the closed loop', () => {
  let traces;
  before(async () => {
    const files = await findTraceFiles([join(packageRoot(), 'deploy/examples/traces')]);
    traces = await Promise.all(files.map(({ path }) => readTrace(path)));
  });
  const summary = (options) =>
    summariseSources(traces.map((trace) => replayTrace(trace, { ...OPTIONS, ...options }))).map(
      ({ scores }) => scores,
    );

  for (const [mode, action] of [
    ['InPlaceOrRecreate', 'resize'],
    ['InPlace', 'resize'],
    ['Recreate', 'evict'],
    ['Initial', undefined],
  ]) {
    it(`takes classic to upstream's figures under ${mode}`, () => {
      const samples = Array.from({ length: 72 }, (_, hour) =>
        hour < 24 ? point(hour, 0.001, MIB) : point(hour, 0.8, 380 * MIB),
      );
      const [{ changes }] = replayTrace({ samples }, { ...OPTIONS, mode }).runs;
      assert.deepEqual(changes[0], point(0, 0.025, 250 * MIB, 'create'));
      const { cpuCores, memoryBytes, action: last } = changes.at(-1);
      assert.deepEqual(
        [cpuCores, memoryBytes, last],
        action ? [0.92, 476450463, action] : [0.025, 250 * MIB, 'create'],
      );
    });
  }

  it('decides from the past alone', () => {
    const { samples } = traces[0];
    const cutMs = samples[1500].timeMs;
    const otherFuture = samples.map((sample) =>
      sample.timeMs > cutMs ? { ...sample, cpuCores: 50, memoryBytes: 1 } : sample,
    );
    const past = (own) =>
      replayTrace({ samples: own }, OPTIONS).runs.map(({ changes }) =>
        changes.filter(({ timeMs }) => timeMs <= cutMs),
      );
    assert.deepEqual(past(otherFuture), past(samples));
    assert.deepEqual(past(samples.slice(0, 1501)), past(samples));
  });

  it('wastes less CPU under adaptive on the examples, with no more demand unmet', () => {
    const [classic, adaptive] = summary({});
    assert.ok(adaptive.cpu_slack < 0.8 * classic.cpu_slack);
    assert.ok(adaptive.cpu_unmet <= classic.cpu_unmet);
    assert.ok(adaptive.changes_per_day <= 12);
  });

  it('evicts no more often under adaptive on the examples', () => {
    const [classic, adaptive] = summary({ mode: 'Recreate' });
    assert.ok(classic.evictions_per_day > 0);
    assert.ok(adaptive.evictions_per_day <= classic.evictions_per_day);
  });

  for (const [name, gibibytesAt] of Object.entries({
    stays: () => 2,
    'falls to an eighth': (hour) => (hour < 72 ? 8 : 1),
  })) {
    it(`evicts no more often under adaptive, first days included, when memory ${name}`, () => {
      const samples = Array.from({ length: 24 * 12 }, (_, hour) =>
        point(hour, 1, gibibytesAt(hour) * 1024 * MIB),
      );
      const [classic, adaptive] = replayTrace({ samples }, { ...OPTIONS, mode: 'Recreate' }).runs;
      assert.ok(adaptive.changes.length <= classic.changes.length, JSON.stringify([classic, adaptive]));
      assert.ok(adaptive.changes.at(-1).memoryBytes < 1.3 * samples.at(-1).memoryBytes);
    });
  }

  it('draws no peak before the request that grew for it', () => {
    const samples = Array.from({ length: 2000 }, (_, hour) => point(hour, hour === 1005 ? 4 : 1, MIB));
    const changes = [{ timeMs: samples[1003].timeMs, cpuCores: 5, memoryBytes: MIB }];
    const [seconds, cores] = plotSeries(
      samples,
      { runs: [{ changes }] },
      { seriesCount: 5000, warmUpMs: 0 },
    ).usage;
    assert.equal(seconds[cores.indexOf(4)] * 1000, samples[1004].timeMs);
  });

  it('keeps the highest peak when it thins usage for the page', () => {
    const { samples } = traces[0];
    const { usage } = plotSeries(samples, { runs: [] }, { seriesCount: 5000, warmUpMs: 0 });
    assert.ok(usage[1].length <= 200);
    assert.equal(
      Math.max(...usage[1]),
      Number(Math.max(...samples.map(({ cpuCores }) => cpuCores)).toPrecision(4)),
    );
  });
});

describe('the progress bar', () => {
  for (const [where, isTTY, expected] of [
    ['a terminal', true, `\r\x1b[K[${'#'.repeat(15)}${'-'.repeat(15)}] 50% a.csv\r\x1b[K`],
    ['a pipe', false, ''],
  ]) {
    it(`writes ${expected ? 'a line and clears it' : 'nothing'} on ${where}`, () => {
      let written = '';
      const bar = new ProgressBar(10, { isTTY, columns: 80, write: (text) => (written += text) });
      bar.advance(5, 'a.csv');
      bar.clear();
      assert.equal(written, expected);
    });
  }
});
