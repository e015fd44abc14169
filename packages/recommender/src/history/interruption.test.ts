import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { DEFAULT_SETTINGS, VpaModel } from '@snug/core/estimation';
import { DAY_MS } from '@snug/core/units';
import { interruptionBefore } from './interruption.ts';

const NOW = 100 * DAY_MS;
const ago = (days) => NOW - days * DAY_MS;

describe('the first sample after a silence', () => {
  for (const [name, days, expected] of [
    ['holds the target where pods ran unseen', { silent: 3, pod: 9, vpa: 30 }, 587],
    ['or the VPA was made since', { silent: 3, pod: 0, vpa: 0 }, 587],
    ['but not after two days', { silent: 2, pod: 9, vpa: 30 }, undefined],
    ['nor while memory alone has been seen', { silent: 9, seen: 0, pod: 9, vpa: 30 }, undefined],
    ['nor for a weekly job', { silent: 7, pod: 0, vpa: 30 }, undefined],
  ]) {
    it(name, () => {
      const metadata = { name: 'web', creationTimestamp: formatTime(ago(days.vpa)) };
      const model = new VpaModel({ metadata, spec: {} }, DEFAULT_SETTINGS);
      model.addSample('app', { pod: 'web', timeMs: ago(days.silent), cpu: 500 });
      const pod = { status: { startTime: formatTime(ago(days.pod)) } };
      assert.equal(
        interruptionBefore({ model, lastSampleMs: ago(days.seen ?? 100) }, 'app', pod, NOW)?.sizes.get('app')
          .cpu,
        expected,
      );
    });
  }
});
