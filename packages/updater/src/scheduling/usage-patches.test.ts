import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { UsagePatches } from './usage-patches.ts';

const podUsing = (cpu) => ({ metadata: { annotations: { 'kwok.x-k8s.io/usage-cpu': `${cpu}m` } } });
const everySecond = (count) => Array.from({ length: count }, (_, second) => second);

describe('the wait for more patches of usage', () => {
  afterEach(() => mock.timers.reset());

  for (const [name, patchedAt, endsAt] of [
    ['ends three seconds after the last', [0, 2, 4], 7],
    ['has an end while they keep coming', everySecond(19), 20],
    ['does not begin again while they keep coming', everySecond(60), undefined],
    ['begins again after a pause', [...everySecond(60), 70], 73],
  ]) {
    it(name, () => {
      mock.timers.enable({ apis: ['Date'] });
      let patch;
      const patches = new UsagePatches({
        pods: { onChange: (listener) => (patch = listener) },
        winnerFor: () => ({ metadata: { namespace: 'shop', name: 'web' } }),
      });
      for (const second of patchedAt) {
        mock.timers.setTime(second * 1000);
        patch(podUsing(second + 1), podUsing(second));
      }
      assert.equal(patches.obstacleFor('shop/web', Date.now())?.untilMs, endsAt && endsAt * 1000);
    });
  }
});
