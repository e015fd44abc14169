import { formatTime } from '@snug/core/api';
import { deployment, node, serveApiGroup, useCluster, vpa } from '../../support/index.ts';
import { startRelay } from './relay.ts';
import { BUSY, BUSY_USAGE, targetsBecome } from './status.ts';

describe('a slow or failing API', function () {
  this.timeout(120_000);
  const cluster = useCluster({ nodes: [node('real', { real: true })] });

  it('does not hold up the start when it is that of Events', async () => {
    const relay = await startRelay(cluster, (call) => call.includes('/events?') && 500);
    const recommender = await cluster.start('recommender', [], { env: relay.env, healthy: false });
    try {
      await recommender.waitForLine(/"msg":"Running"/);
    } finally {
      await recommender.stop();
      relay.close();
    }
  });

  it("is asked for every namespace at once, so that one's wait is not added to the next", async () => {
    const namespaces = [await cluster.namespace(), await cluster.namespace()];
    const podsByNamespace = new Map();
    for (const ns of namespaces) {
      await ns.create(deployment('web'), vpa('web'));
      podsByNamespace.set(ns.name, await ns.readyPods('web'));
    }
    const unasked = new Set(podsByNamespace.keys());
    let onAllAsked;
    const allAsked = new Promise((resolve) => (onAllAsked = resolve));
    const server = await serveApiGroup(cluster, 'metrics.k8s.io', async ({ pathname }) => {
      const namespace = /\/namespaces\/([^/]+)\/pods$/.exec(pathname)?.[1];
      if (!namespace) return { code: 404, body: {} };
      if (unasked.delete(namespace) && unasked.size === 0) onAllAsked();
      await allAsked;
      const items = podsByNamespace.get(namespace).map(({ metadata: { name } }) => ({
        metadata: { name, namespace },
        timestamp: formatTime(Date.now()),
        containers: [{ name: 'app', usage: BUSY_USAGE }],
      }));
      return { code: 200, body: { metadata: {}, items } };
    });
    try {
      await cluster.start('recommender', ['--recommender-interval=1s']);
      for (const ns of namespaces) await targetsBecome(ns, { app: BUSY });
    } finally {
      server.close();
    }
  });
});
