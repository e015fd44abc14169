import assert from 'node:assert/strict';
import { API, KubeClient } from '@snug/kube';
import { LINK_MAPS, SharedBudget } from '@snug/kube/fit';
import { createLogger } from '@snug/runtime';
import { concurrently, useCluster } from '../../support/index.ts';

describe('the disruption budget that the updater and snug nodes share', () => {
  const cluster = useCluster({ nodes: [] });
  const stopped = new AbortController();
  after(() => stopped.abort());

  /** Under a cap of two, `snug nodes` asks for slots just as its first settling is due. */
  async function askBeside({ updaterHolds, evictedBefore = 0, asks = 1 }) {
    const ns = await cluster.namespace();
    const kube = KubeClient.connect({ kubeconfig: cluster.kubeconfig });
    const updater = JSON.stringify({ v: 1, untilMs: Date.now() + 600_000, held: updaterHolds, limit: 2 });
    await kube.create(API.configMaps, {
      metadata: { namespace: ns.name, name: LINK_MAPS.budget },
      data: { updater },
    });
    let inUse = evictedBefore;
    const budget = new SharedBudget(
      { kube, log: createLogger('test', 'silent'), signal: stopped.signal, ownNamespace: ns.name },
      { holder: 'nodes', limit: 2, inUse: () => inUse, isShared: () => true },
    );
    const ask = async () => {
      inUse++;
      const isCovered = await budget.covers();
      if (!isCovered) inUse--;
      return isCovered;
    };
    const answers = await Promise.all(Array.from({ length: asks }, ask));
    const { data } = await ns.get('ConfigMap', LINK_MAPS.budget);
    return { answers, share: JSON.parse(data.nodes).held };
  }

  concurrently({
    async 'grants no slot by settling, once the cap is reached'() {
      assert.deepEqual(await askBeside({ updaterHolds: 2 }), { answers: [false], share: 0 });
    },

    async 'gives the last slot to the first of several that ask together'() {
      const outcome = await askBeside({ updaterHolds: 1, asks: 3 });
      assert.deepEqual(outcome, { answers: [true, false, false], share: 1 });
    },

    async 'owns up to earlier evictions, past the cap too'() {
      const outcome = await askBeside({ updaterHolds: 2, evictedBefore: 1 });
      assert.deepEqual(outcome, { answers: [false], share: 1 });
    },
  });
});
