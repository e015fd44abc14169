import assert from 'node:assert/strict';
import { MetricsApi } from './metrics-api.ts';

describe('reading metrics.k8s.io in a cluster of 2,000 pods', () => {
  it('lists the whole cluster for many pods, and their own namespaces for a few', async () => {
    const listed = [];
    const items = Array.from({ length: 2000 }, (_, index) => ({
      metadata: { name: `${index}`, namespace: 'a' },
      timestamp: '2026-01-01T00:00:00Z',
    }));
    const list = async (_, namespace) => (listed.push(namespace ?? 'all'), namespace ? [] : items);
    const source = new MetricsApi({ kube: { list } });
    for (const podsInEach of [100, 1, 100])
      await source.read(
        new Map(['a', 'b', 'c', 'd', 'e'].map((name) => [name, Array(podsInEach).fill('pod')])),
      );
    assert.deepEqual(listed, ['all', 'a', 'b', 'c', 'd', 'e', 'all']);
  });
});
