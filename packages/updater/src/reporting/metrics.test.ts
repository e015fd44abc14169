import assert from 'node:assert/strict';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { Registry } from '@snug/runtime/monitoring';
import { UpdaterMetrics } from './metrics.ts';

const VPA = {
  metadata: { name: 'web', namespace: 'shop' },
  spec: { updatePolicy: { updateMode: 'Recreate' } },
};

describe("upstream's metrics of the updater", () => {
  let registry, metrics;
  const valuesOf = async (name) =>
    (await registry.getSingleMetric(`vpa_updater_${name}_total`).get()).values.map(({ value }) => value);

  beforeEach(() => {
    registry = new Registry();
    metrics = new UpdaterMetrics(registry, {
      settings: DEFAULT_UPDATE_SETTINGS,
      pendingReplacements: () => 0,
    });
    const verdicts = [
      ['evict', 'BelowLowerBound'],
      ['wait', 'ToleranceReached'],
      ['wait', 'AwaitingReplacement'],
      ['wait', 'NoRoom'],
    ].map(([kind, reason]) => ({
      kind,
      reason,
      urgency: 1,
      changes: [],
      pod: { metadata: { name: reason } },
    }));
    metrics.notePlan('shop/web', VPA, { verdicts }, { verdicts });
  });

  it('count as evictable the pods that wait for nothing but their turn', async () => {
    assert.deepEqual([await valuesOf('evictable_pods'), await valuesOf('controlled_pods')], [[3], [4]]);
  });

  it('count no surge as an eviction', async () => {
    for (const kind of ['surge', 'evict', 'surge']) metrics.noteCall('shop/web', VPA, { kind }, 'accepted');
    assert.deepEqual(await valuesOf('evicted_pods'), [1]);
  });
});
