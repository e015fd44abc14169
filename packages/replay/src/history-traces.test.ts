import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { MIB } from '@snug/core/units';
import { historyTraces } from './history-traces.ts';
import { minutesRun } from './loop/steps.ts';
import { replayTrace } from './replay.ts';

const HOUR_MS = 3_600_000;
const pod = (...steps) => ({
  container: 'app',
  samples: steps.map(([hour, cpu, memory, minutes]) => ({ timeMs: hour * HOUR_MS, cpu, memory, minutes })),
});
const traceOf = (pods, hours) =>
  historyTraces(pods, 'shop/web', { startMs: 0, endMs: hours * HOUR_MS, stepMs: HOUR_MS })[0];

describe("a trace from Prometheus's history", () => {
  it('keeps the peak of a pod that ended before it had a CPU rate', () => {
    const pods = [pod([0, 100, 1], [1, 500, 1]), pod([1, 200, 2], [3, 100, 1]), pod([2, undefined, 40])];
    const { samples, warnings } = traceOf(pods, 3);
    assert.deepEqual(
      samples.map(({ cpuCores, memoryBytes }) => `${cpuCores} ${memoryBytes}`),
      ['0.1 1', '0.5 2', '0.5 40', '0.1 1'],
    );
    assert.deepEqual(warnings, []);
  });

  it('counts a replica for the minutes that it ran', () => {
    const pods = [pod([0, 200, 1, 60]), pod([0, 3000, 1, 6]), pod([1, 3000, 1, 6])];
    const { samples } = traceOf(pods, 1);
    assert.deepEqual(
      samples.map(({ cpuCores }) => cpuCores),
      [0.3, 3],
    );
    assert.deepEqual(minutesRun(samples), [60, 6]);
  });

  it('adds up the short runs within a step', () => {
    const { samples } = traceOf([pod([0, 1000, 1, 2]), pod([0, 1000, 1, 2]), pod([0, 1000, 1, 2])], 1);
    assert.deepEqual([samples[0].cpuCores, samples[0].minutes], [1, 6]);
  });

  it("shares a pod's minimum with a sidecar, and not with an init container or a former name", () => {
    const idle = (container, ...hours) => ({ ...pod(...hours.map((hour) => [hour, 1, 1])), container });
    const pods = [idle('init', 2), idle('old', 0, 1), idle('app', 2, 3, 4), idle('proxy', 0, 1, 2, 3, 4)];
    const traces = historyTraces(pods, 'shop/web', { startMs: 0, endMs: 4 * HOUR_MS, stepMs: HOUR_MS });
    const app = traces.find(({ name }) => name === 'app');
    const options = { strategies: ['classic'], mode: 'Recreate', lean: 'balanced', warmUpMs: 0 };
    const [first] = replayTrace(app, { ...options, estimation: DEFAULT_SETTINGS }).runs[0].changes;
    assert.deepEqual([first.cpuCores, first.memoryBytes], [0.012, 125 * MIB]);
  });

  it('says when the replicas are too uneven for the busiest to stand for them', () => {
    const pods = [1000, 100, 100].map((cpu) => pod([0, cpu, 1], [1, cpu, 1]));
    assert.match(traceOf(pods, 1).warnings.join(), /^the busiest replica.* 2.5 times the mean CPU\./);
    const hungry = [4000, 1000, 1000].map((memory) => pod([0, 100, memory], [1, 100, memory]));
    assert.match(traceOf(hungry, 1).warnings.join(), /uses 2.0 times the mean memory\./);
  });

  it("replays a CronJob's CPU as classic sizes it, as a cluster would", () => {
    const trace = traceOf([pod(...Array.from({ length: 72 }, (_, hour) => [hour, 1000, 1]))], 72);
    const options = { strategies: ['classic', 'adaptive'], mode: 'InPlace', lean: 'balanced', warmUpMs: 0 };
    const sizesOf = (kind) =>
      replayTrace({ ...trace, kind }, { ...options, estimation: DEFAULT_SETTINGS }).runs.map(
        ({ changes }) => changes.at(-1).cpuCores,
      );
    assert.deepEqual(
      ['CronJob', 'Deployment'].map((kind) => new Set(sizesOf(kind)).size),
      [1, 2],
    );
  });

  it('says when it covers less than was asked for', () => {
    const { warnings } = traceOf([pod([1, 1, 1], [2, 1, 1])], 24);
    assert.match(warnings.join(), /only from 1970-01-01T01:00Z to 1970-01-01T02:00Z$/);
  });

  it('says when the step is too fine for a rate', () => {
    const { warnings } = traceOf([pod([0, 1, 1], [1, undefined, 1])], 1);
    assert.match(warnings.join(), /^1 of 2 steps .* raise --history-resolution/);
  });
});
