import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { DEFAULT_SETTINGS, VpaModel } from '@snug/core/estimation';
import { DAY_MS } from '@snug/core/units';
import { slimPod } from '../tracking/slim.ts';
import { interruptionBefore } from './interruption.ts';

const NOW = 100 * DAY_MS;
const ago = (days) => NOW - days * DAY_MS;

describe('the first sample after a silence', () => {
  // In days ago: the last sample, the pod's creation, and the start of this process.
  for (const [name, days, expected] of [
    ['holds the target where pods ran while no recommender did', { silent: 1, pod: 9, start: 0 }, 587],
    ['also after a rollout meanwhile', { silent: 4, pod: 0.1, start: 0 }, 587],
    ['or ran without metrics', { silent: 4, pod: 0.1, running: 0.1 }, 587],
    ['or the VPA was made since', { silent: 3, pod: 0, vpa: 0 }, 587],
    ['but not within a day', { silent: 0.9, pod: 9, start: 0 }, undefined],
    ['nor while memory alone has been seen', { silent: 9, seen: 0, pod: 9, running: 9 }, undefined],
    ['nor for a weekly job', { silent: 7, pod: 0.001, running: 0.001 }, undefined],
    ['even if it was Pending for long', { silent: 7, pod: 0.5 }, undefined],
  ]) {
    it(name, () => {
      const { silent, seen = 100, start = 20, vpa = 30, running = 0 } = days;
      const metadata = { name: 'web', creationTimestamp: formatTime(ago(vpa)) };
      const model = new VpaModel({ metadata, spec: {} }, DEFAULT_SETTINGS);
      model.addSample('app', { pod: 'web', timeMs: ago(silent), cpu: 500 });
      const pod = slimPod({
        metadata: { creationTimestamp: formatTime(ago(days.pod)), ownerReferences: [{ controller: true }] },
        spec: { containers: [] },
      });
      const histories = { model, lastSampleMs: ago(seen), startedMs: ago(start) };
      const hold = interruptionBefore(histories, 'app', { pod, runningSinceMs: ago(running) }, NOW);
      assert.equal(hold?.sizes.get('app').cpu, expected);
    });
  }
});
