import assert from 'node:assert/strict';
import { observer, PodHistory } from '../../loop/pod-history.ts';
import {
  bothRequest,
  createNginx,
  FLOOR,
  RAISED_SIZE,
  RAISED_USAGE,
  replaceAnnotations,
  startRoles,
  targetBecomes,
} from '../../loop/scenario.ts';
import { concurrently, eventually, useCluster } from '../../support/index.ts';

describe('the whole loop on usage annotations', function () {
  this.timeout(400_000);
  const cluster = useCluster();
  const stopped = new AbortController();
  let history, roles;

  before(() => (history = new PodHistory(observer(cluster, stopped.signal))).pods.synced());
  after(() => stopped.abort());

  const departures = (namespace) => history.departuresOf(`${namespace.name}/nginx`);

  describe('with default flags', () => {
    let namespace;

    it('replaces the pods one at a time, with the floor', async () => {
      namespace = await createNginx(cluster);
      roles = await startRoles(cluster);
      await bothRequest(namespace, FLOOR);
      assert.match(
        await cluster.kwok.kubectl(['get', 'vpa', '-n', namespace.name]),
        /nginx +Auto +25m +250Mi +True/,
      );
      await eventually(() =>
        assert.deepEqual(
          departures(namespace).map(({ readyLeft }) => readyLeft),
          [1, 1],
        ),
      );
    });

    it('follows a patched memory annotation at once', async () => {
      await replaceAnnotations(namespace, RAISED_USAGE);
      await targetBecomes(namespace, { memory: RAISED_SIZE.memory });
    });

    it('has processes that log JSON, serve metrics and stop cleanly', async () => {
      for (const role of roles) {
        assert.equal(await role.metric('snug_redis_up'), 1);
        assert.deepEqual(await role.stop(), { code: 0, signal: null });
        assert.equal(role.logs.length, role.lines.length, role.tail);
        assert.equal(role.logs.at(-1).msg, 'Stopped');
      }
      await namespace.delete('VPA', 'nginx');
    });
  });

  describe('at time scale 1440', () => {
    before(() => startRoles(cluster, ['--time-scale=1440']));

    async function raiseUsage(podCount) {
      const namespace = await createNginx(cluster);
      await bothRequest(namespace, FLOOR);
      await replaceAnnotations(namespace, RAISED_USAGE, podCount);
      await bothRequest(namespace, RAISED_SIZE);
      await eventually(async () =>
        assert.equal((await namespace.condition('nginx', 'Settled')).status, 'True'),
      );
      const usages = (await namespace.pods()).map(
        ({ metadata }) => metadata.annotations['kwok.x-k8s.io/usage-cpu'],
      );
      assert.equal(usages.filter((usage) => usage === RAISED_USAGE.cpu).length, podCount);
      assert.ok(
        departures(namespace).every(({ readyLeft }) => readyLeft === 1),
        'both pods were down at once',
      );
      return namespace;
    }

    concurrently({
      async 'grows both pods, replacing each at most twice, and keeps their usage'() {
        const namespace = await raiseUsage(2);
        const sinceTheFloor = departures(namespace).slice(2);
        assert.ok(sinceTheFloor.length <= 4, `${sinceTheFloor.length} replacements`);
      },

      async 'gives the same sizes when only one pod is patched'() {
        await raiseUsage(1);
      },
    });
  });
});
