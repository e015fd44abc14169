import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { HOUR_MS } from '@snug/core/units';
import { deployment, eventually, serveApiGroup, useCluster, vpa } from '../../support/index.ts';
import { BUSY, BUSY_USAGE, targetsBecome } from './status.ts';

describe('a reading that never changes, from a clock that is ahead', function () {
  this.timeout(150_000);
  const cluster = useCluster();
  let metrics;
  after(() => metrics?.close());

  it('is one sample, and brings no more writes, also under a CRD without observedGeneration', async () => {
    await cluster.api.patch('CustomResourceDefinition', 'verticalpodautoscalers.autoscaling.k8s.io', [
      {
        op: 'remove',
        path: '/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/observedGeneration',
      },
    ]);
    const ns = await cluster.namespace();
    await ns.create(deployment('web', { replicas: 1 }), vpa('web'));
    const [{ metadata }] = await ns.readyPods('web', 1);
    const reading = {
      metadata: { name: metadata.name, namespace: ns.name },
      timestamp: formatTime(Date.now() + HOUR_MS),
      containers: [{ name: 'app', usage: BUSY_USAGE }],
    };
    let answers = 0;
    metrics = await serveApiGroup(cluster, 'metrics.k8s.io', () => {
      answers++;
      return { code: 200, body: { items: [reading] } };
    });
    const recommender = await cluster.start('recommender', ['--recommender-interval=200ms']);
    await targetsBecome(ns, { app: BUSY });
    await eventually(() => answers > 20);
    assert.equal((await ns.get('VPA', 'web')).status.observedGeneration, undefined);
    const writes = await recommender.metric('snug_recommender_status_writes_total');
    assert.ok(writes <= 3, `${writes} status writes`);
    await recommender.stop();
    assert.equal((await ns.get('VerticalPodAutoscalerCheckpoint', 'web-app')).status.totalSamplesCount, 1);
  });
});
