import assert from 'node:assert/strict';
import { deployment, eventually, useCluster, vpa } from '../../support/index.ts';

const REGISTRATION = 'MutatingWebhookConfiguration';

describe("beside upstream's chart", () => {
  const cluster = useCluster();

  it('the updater evicts through a registration of another name', async () => {
    const first = await cluster.start('admission');
    const { webhooks } = await cluster.api.get(REGISTRATION, 'vpa-webhook-config');
    await first.stop();
    await cluster.api.delete(REGISTRATION, 'vpa-webhook-config');
    const { webhookPort } = await cluster.start('admission', [
      '--register-webhook=false',
      '--webhook-address=https://127.0.0.1',
    ]);
    webhooks[0].clientConfig.url = `https://127.0.0.1:${webhookPort}`;
    await cluster.api.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: REGISTRATION,
      metadata: { name: 'vpa-vertical-pod-autoscaler-webhook-config' },
      webhooks,
    });
    await cluster.start('updater');

    const ns = await cluster.namespace();
    await ns.create(deployment('web'), vpa('web'));
    await ns.readyPods('web');
    await ns.recommend('web', { target: { cpu: '300m' } });
    await eventually(async () => assert.deepEqual(await ns.requests('web'), Array(2).fill({ cpu: '300m' })));
  });
});
