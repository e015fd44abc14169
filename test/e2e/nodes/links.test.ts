import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { API, KubeClient } from '@snug/kube';
import { LINK_MAPS, NodeOrders, SharedBudget } from '@snug/kube/fit';
import { createLogger } from '@snug/runtime';
import { Evictor } from '../../../packages/nodes/src/removal/evictor.ts';
import { UpdaterLink } from '../../../packages/nodes/src/updater-link.ts';
import { concurrently, eventually, pod, useCluster } from '../../support/index.ts';

describe('what the updater and snug nodes share', () => {
  const cluster = useCluster({ nodes: [] });
  const stopped = new AbortController();
  after(() => stopped.abort());

  /** The ConfigMaps in a namespace of their own, with the updater holding part of a cap of two. */
  async function link(updaterHolds = 0) {
    const ns = await cluster.namespace();
    const kube = KubeClient.connect({ kubeconfig: cluster.kubeconfig });
    for (const name of [LINK_MAPS.budget, LINK_MAPS.orders])
      await kube.create(API.configMaps, { metadata: { namespace: ns.name, name } });
    const letUpdaterHold = (held) =>
      ns.patch('ConfigMap', LINK_MAPS.budget, {
        data: { updater: JSON.stringify({ v: 1, untilMs: Date.now() + 600_000, held, limit: 2 }) },
      });
    await letUpdaterHold(updaterHolds);
    const dataOf = async (name) => (await ns.get('ConfigMap', name)).data ?? {};
    return {
      ns,
      context: { kube, log: createLogger('test', 'silent'), signal: stopped.signal, ownNamespace: ns.name },
      letUpdaterHold,
      share: async () => JSON.parse((await dataOf(LINK_MAPS.budget)).nodes).held,
      orders: async () => Object.keys(await dataOf(LINK_MAPS.orders)),
    };
  }

  /** The side of `snug nodes`. Its first settling is due at once. */
  function budgetOf(context, inUse = 0) {
    const options = { holder: 'nodes', limit: 2, inUse: () => side.inUse, isShared: () => true };
    const budget = new SharedBudget(context, options);
    const side = {
      inUse,
      async ask() {
        side.inUse++;
        const isCovered = await budget.covers();
        if (!isCovered) side.inUse--;
        return isCovered;
      },
    };
    return side;
  }

  /** The next call of that kind takes effect, and then fails. */
  function loseAnswer(kube, method, meanwhile = async () => {}) {
    const real = kube[method].bind(kube);
    const lose = async (...given) => {
      await real(...given);
      await meanwhile();
      throw new Error('socket hang up');
    };
    mock.method(kube, method, lose, { times: 1 });
  }

  concurrently({
    async 'grants no slot by settling, once the cap is reached'() {
      const { context, share } = await link(2);
      assert.deepEqual([await budgetOf(context).ask(), await share()], [false, 0]);
    },

    async 'gives the last slot to the first of several that ask together'() {
      const { context, share } = await link(1);
      const side = budgetOf(context);
      assert.deepEqual(await Promise.all([side.ask(), side.ask(), side.ask()]), [true, false, false]);
      assert.equal(await share(), 1);
    },

    async 'owns up to earlier evictions, past the cap too'() {
      const { context, share } = await link(2);
      assert.deepEqual([await budgetOf(context, 1).ask(), await share()], [false, 1]);
    },

    async 'does not count on a slot that it gave back without an answer'() {
      const { context, letUpdaterHold } = await link(1);
      const side = budgetOf(context);
      assert.ok(await side.ask());
      const answer = new Promise((resolve) =>
        loseAnswer(context.kube, 'patch', async () => {
          await letUpdaterHold(2);
          resolve(side.ask());
        }),
      );
      side.inUse = 0;
      assert.equal(await answer, false);
    },

    async "counts a drain's eviction that took effect without an answer"() {
      const { ns, context, share } = await link();
      const evicted = await ns.create(pod('web'));
      const health = { noteEvicted: mock.fn(), isStillThere: () => true };
      const config = { maxPendingReplacements: 2, settings: { maxGraceSeconds: 30 } };
      loseAnswer(context.kube, 'post');
      assert.equal(await new Evictor(context, { health }, config).evict(evicted), undefined);
      assert.deepEqual([health.noteEvicted.mock.callCount(), await share()], [1, 1]);
    },

    async 'writes an order and its withdrawal once, however many looks ask meanwhile'() {
      const { ns, context } = await link();
      const waiting = await ns.create(pod('web'));
      const book = new NodeOrders(context);
      const patch = mock.method(context.kube, 'patch');
      assert.deepEqual(await Promise.all([1, 2].map(() => book.place(waiting, waiting))), [true, false]);
      await Promise.all([1, 2].map(() => book.withdraw(waiting)));
      assert.equal(patch.mock.callCount(), 2);
    },

    async 'dates an order from its first reading, until it is withdrawn'() {
      const { ns, context } = await link();
      const waiting = await ns.create(pod('web', { podSpec: { nodeName: 'absent' } }));
      const [book, reader] = [
        new NodeOrders(context),
        new UpdaterLink(context, { get: () => waiting }, 1000),
      ];
      const dates = async () => (await reader.readOrders()).map(({ sinceMs }) => sinceMs);
      await book.place(waiting, waiting);
      const [firstMs] = await dates();
      await eventually(() => Date.now() > firstMs);
      assert.deepEqual(await dates(), [firstMs]);
      await book.withdraw(waiting);
      assert.deepEqual(await dates(), []);
      await book.place(waiting, waiting);
      assert.ok((await dates())[0] > firstMs);
    },

    async 'withdraws an order that is still being placed, or had no answer'() {
      const { ns, context, orders } = await link();
      const waiting = await ns.create(pod('web'));
      const book = new NodeOrders(context);
      await Promise.all([book.place(waiting, waiting), book.withdraw(waiting)]);
      assert.deepEqual(await orders(), []);

      loseAnswer(context.kube, 'patch');
      await assert.rejects(book.place(waiting, waiting));
      assert.deepEqual(await orders(), [waiting.metadata.uid]);
      mock.method(context.kube, 'patch', () => Promise.reject(new Error('refused')), { times: 1 });
      await assert.rejects(book.withdraw(waiting));
      await book.withdraw(waiting);
      assert.deepEqual(await orders(), []);
    },
  });
});
