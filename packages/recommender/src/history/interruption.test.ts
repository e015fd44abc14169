import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS, VpaModel } from '@snug/core/estimation';
import { DAY_MS, HOUR_MS, MIB } from '@snug/core/units';
import { interruptionBefore, lasting } from './interruption.ts';

const NOW = 100 * DAY_MS;
const ago = (days) => NOW - days * DAY_MS;
const newModel = () => new VpaModel({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS);

describe('the first sample after a silence', () => {
  // In days ago: the last sample with CPU, the last of any kind, and the last in the pod's node group.
  for (const [name, { silent, seen = 100, inGroup, pod = 'new' }, expected] of [
    ['holds the target after a day', { silent: 1 }, 587],
    ['but not within one', { silent: 0.9 }, undefined],
    ['nor while memory alone has been seen', { silent: 9, seen: 0 }, undefined],
    ['holds it for a node that returns to an empty group', { silent: 0, inGroup: 4 }, 587],
    ['but not to one that has just had another', { silent: 0, inGroup: 0.9 }, undefined],
    ['nor for a pod that the group has seen all along', { silent: 0, inGroup: 4, pod: 'old' }, undefined],
  ]) {
    it(name, () => {
      const [model, group] = [newModel(), newModel()];
      model.addSample('app', { pod: 'old', timeMs: ago(silent), cpu: 500 });
      if (inGroup) group.addSample('app', { pod: 'old', timeMs: ago(inGroup), cpu: 100 });
      const histories = { model, lastSampleMs: ago(seen), nodeGroups: { models: new Map([['gpu', group]]) } };
      const hold = interruptionBefore(histories, group, 'app', pod, NOW);
      assert.equal(hold?.sizes.get('app').cpu, expected);
      if (hold && inGroup) assert.equal(hold.groups.get('gpu').get('app').cpu, 126);
    });
  }
});

describe('a workload that runs for two hours a week', () => {
  it('keeps its size through the quiet start of a run, and starts the next at what this one needed', () => {
    const histories = { model: newModel(), lastSampleMs: undefined };
    let hold;
    const targetAt = (timeMs) => {
      const [{ memory }] = histories.model.recommend(timeMs, { holdAt: lasting(hold, timeMs)?.sizes });
      return Math.round(memory.target / MIB);
    };
    const sample = (pod, timeMs, mib) => {
      hold = lasting(hold, timeMs) ?? interruptionBefore(histories, undefined, 'app', pod, timeMs);
      histories.model.addSample('app', { pod, timeMs, cpu: 100, memory: mib * MIB });
      histories.lastSampleMs = timeMs;
    };
    const targets = [2000, 1000, 1000].map((peak, week) => {
      const startMs = NOW + week * 7 * DAY_MS;
      sample(`run-${week}`, startMs, 100);
      const atQuietStart = targetAt(startMs);
      sample(`run-${week}`, startMs + 2 * HOUR_MS, peak);
      return [atQuietStart, targetAt(startMs + 6 * DAY_MS)];
    });
    assert.deepEqual(targets, [
      [250, 2422],
      [2422, 1181],
      [1181, 1181],
    ]);
  });
});
