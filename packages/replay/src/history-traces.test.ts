import assert from 'node:assert/strict';
import { historyTraces } from './history-traces.ts';

const HOUR_MS = 3_600_000;
const pod = (...steps) => ({
  container: 'app',
  samples: steps.map(([hour, cpu, memory]) => ({ timeMs: hour * HOUR_MS, cpu, memory })),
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

  it('says when it covers less than was asked for', () => {
    const { warnings } = traceOf([pod([1, 1, 1], [2, 1, 1])], 24);
    assert.match(warnings.join(), /only from 1970-01-01T01:00Z to 1970-01-01T02:00Z$/);
  });

  it('says when the step is too fine for a rate', () => {
    const { warnings } = traceOf([pod([0, 1, 1], [1, undefined, 1])], 1);
    assert.match(warnings.join(), /^1 of 2 steps .* raise --history-resolution/);
  });
});
