import assert from 'node:assert/strict';
import { History } from './history.ts';

const reading = (cpu) => ({
  usage: { cpu },
  request: { memory: 7 },
  target: {},
  lowerBound: {},
  upperBound: {},
});

describe("a container's history", () => {
  it('keeps only changes, and holds the last until now', () => {
    const history = new History();
    [100, 100, 100, 200].forEach((cpu, second) => history.record(reading(cpu), second * 1000, 10));
    const { seconds, cpu, memory } = history.view(9000);
    assert.deepEqual(seconds, [0, 3, 9]);
    assert.deepEqual(cpu.usage, [100, 200, 200]);
    assert.deepEqual(cpu.request, [null, null, null]);
    assert.deepEqual(memory.request, [7, 7, 7]);
  });

  it('keeps a peak that follows a gap in the readings', () => {
    const history = new History();
    [undefined, 9000, 1, 2, 3].forEach((cpu, second) => history.record(reading(cpu), second * 1000, 4));
    assert.deepEqual(history.view(5000).cpu.usage, [9000, 1, 2, 3, 3]);
  });

  it('stays within its size without losing a peak or the latest readings', () => {
    const history = new History();
    for (let second = 0; second < 5000; second++) {
      history.record(reading(second === 37 ? 9000 : second), second * 1000, 60);
    }
    const { seconds, cpu } = history.view(5_000_000);
    assert.ok(seconds.length <= 61);
    assert.equal(Math.max(...cpu.usage), 9000);
    assert.deepEqual(seconds.slice(-4), [4997, 4998, 4999, 5000]);
    const longest = Math.max(...seconds.slice(1).map((second, index) => second - seconds[index]));
    assert.ok(longest < 5000 / 10, `one point spans ${longest} s`);
  });

  it('never shows usage above a request that covered it', () => {
    const history = new History();
    for (let cpu = 1; cpu < 500; cpu++) history.record({ ...reading(cpu), request: { cpu } }, cpu * 1000, 30);
    const { usage, request } = history.view(500_000).cpu;
    assert.deepEqual(usage, request);
  });
});
