import assert from 'node:assert/strict';
import { asksTheSame, sharedBudgetObstacle } from './shared-slot.ts';

describe('a slot of the shared budget', () => {
  it('tells a budget that is used up from one that cannot be read', async () => {
    const [free, full, failing] = await Promise.all(
      [async () => true, async () => false, () => Promise.reject(new Error('forbidden'))].map((covers) =>
        sharedBudgetObstacle({ covers }),
      ),
    );
    assert.deepEqual([free, full.reason, failing.reason], [undefined, 'ClusterBusy', 'UpdateFailed']);
    assert.match(failing.message, /forbidden/);
  });

  it('is given up for a VPA that was deleted, edited or paused meanwhile, and not for a new status', () => {
    const vpa = (more) => ({ metadata: { uid: 'a', generation: 1, annotations: { team: 'x' }, ...more } });
    const later = [
      undefined,
      vpa({ generation: 2 }),
      vpa({ annotations: {} }),
      vpa({ resourceVersion: '9' }),
    ];
    assert.deepEqual(
      later.map((now) => asksTheSame(now, vpa())),
      [false, false, false, true],
    );
  });
});
