import assert from 'node:assert/strict';
import { ago, pod } from '../../../../test/fixtures/updates-examples.ts';
import { asksTheSame, hasLostReadyPod, sharedBudgetObstacle } from './shared-slot.ts';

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

  it('is given up once a pod that served is unready, leaving or gone, and not for one that was down', () => {
    const planned = [pod('up'), pod('down', { ready: false })];
    const leaving = pod('up', { metadata: { deletionTimestamp: ago(0) } });
    assert.deepEqual(
      [pod('up', { ready: false }), leaving, undefined, pod('up')].map((now) =>
        hasLostReadyPod(planned, new Map([['shop/up', now]])),
      ),
      [true, true, true, false],
    );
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
