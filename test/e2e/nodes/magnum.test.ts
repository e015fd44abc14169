import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { concurrently, deployment, eventually, node, useCluster } from '../../support/index.ts';
import { eventAbout, moreScans, QUICK_REMOVALS, REMOVAL_TAINT, taintKeys } from './fixtures.ts';
import { LocalOpenStack, magnumGroup } from './local-openstack.ts';

const GROUP_LABEL = 'magnum.openstack.org/nodegroup';

describe('snug nodes with OpenStack Magnum', function () {
  this.timeout(120_000);
  const cluster = useCluster({ nodes: [] });
  const clouds: LocalOpenStack[] = [];
  after(() => clouds.forEach((cloud) => cloud.close()));

  /** A cloud of its own, whose group of this name is on the second page of the list. */
  async function cloudWith(name: string, fields = {}) {
    const cloud = new LocalOpenStack([
      magnumGroup('default-master', { role: 'master', node_count: 1 }),
      magnumGroup('default-worker', { node_count: 1, max_node_count: null }),
      magnumGroup(name, fields),
    ]);
    clouds.push(cloud);
    await cloud.listen();
    const path = join(cluster.kwok.folder, `${name}.conf`);
    writeFileSync(path, cloud.cloudConfig);
    const ns = await cluster.namespace(name);
    const flags = [
      '--cloud-provider=magnum',
      '--cluster-name=shop',
      `--cloud-config=${path}`,
      ...QUICK_REMOVALS,
    ];
    return {
      cloud,
      ns,
      start: (...more: string[]) => cluster.start('nodes', [...flags, ...more]),
      addPendingPods: async (app: string, replicas: number, cpu: string) => {
        const podSpec = { nodeSelector: { [GROUP_LABEL]: name } };
        await ns.create(deployment(app, { replicas, requests: { cpu, memory: '1Gi' }, podSpec }));
        const isWaiting = ({ status }) => status.conditions?.some(({ reason }) => reason === 'Unschedulable');
        await eventually(async () => (await ns.pods(app)).filter(isWaiting).length === replicas);
      },
      addServer: (index: number) => {
        const made = node(`${name}-${index}`, { cpu: '4', memory: '8Gi', labels: { [GROUP_LABEL]: name } });
        return ns.create({ ...made, spec: { providerID: `openstack:///server-${index}` } });
      },
    };
  }

  concurrently({
    async 'grows a named group from zero in one resize, and none for a pod too large'() {
      const { cloud, ns, start, addPendingPods, addServer } = await cloudWith('batch');
      await addPendingPods('huge', 1, '5');
      await addPendingPods('job', 3, '3');
      const scaler = await start('--nodes=0:5:batch', '--scale-down-enabled=false');
      await eventAbout(ns, 'huge', 'NotTriggerScaleUp', /group batch-\w{8}: too little free cpu/);
      cloud.expireTokens();
      await moreScans(scaler);
      for (const index of [0, 1, 2]) await addServer(index);
      await ns.readyPods('job', 3);
      await moreScans(scaler);
      assert.deepEqual(cloud.resizes, [{ node_count: 3, nodegroup: 'batch' }]);
      assert.equal(cloud.logins, 2);
      assert.doesNotMatch(scaler.output, /s3cret|token-\d/);
      await scaler.stop();
    },

    async 'grows a discovered group once its flavor can be read, the cluster is ready and a resize is not dropped'() {
      const { cloud, ns, start, addPendingPods } = await cloudWith('found');
      Object.assign(cloud, { isNovaDown: true, status: 'CREATE_IN_PROGRESS', resizesToDrop: 1 });
      await addPendingPods('job', 3, '3');
      const scaler = await start(
        '--node-group-auto-discovery=magnum:role=worker,master',
        '--provider-confirm-time=2s',
      );
      await eventAbout(ns, 'job', 'NotTriggerScaleUp', /cannot read flavor m2.medium: .* 503/);
      cloud.isNovaDown = false;
      await scaler.waitForLine(/takes no resize while the cluster is CREATE_IN_PROGRESS/);
      assert.deepEqual(cloud.resizes, []);

      cloud.status = 'CREATE_COMPLETE';
      await scaler.waitForLine(/Grew a node group/);
      await moreScans(scaler);
      assert.deepEqual(cloud.resizes, Array(2).fill({ node_count: 3, nodegroup: 'found' }));
      assert.deepEqual(
        cloud.groups.map((group) => group.node_count),
        [1, 1, 3],
      );
      await scaler.stop();
    },

    async "removes two idle nodes by name, each after the group's last update, and asks no more after a crash"() {
      const { cloud, ns, start, addServer } = await cloudWith('idle', { node_count: 2 });
      cloud.status = cloud.statusAfterResize = 'UPDATE_IN_PROGRESS';
      for (const index of [0, 1]) await addServer(index);
      const first = await start('--nodes=0:5:idle');
      await first.waitForLine(/idle-\w+ is still UPDATE_IN_PROGRESS/);
      assert.equal(cloud.resizes.length, 1);
      cloud.groups.at(-1).status = 'UPDATE_COMPLETE';
      await eventually(() => cloud.resizes.length === 2);
      await first.kill();

      // The servers linger, as real ones do for minutes.
      await moreScans(await start('--nodes=0:5:idle'));
      assert.deepEqual(
        cloud.resizes.map((resize) => resize.node_count),
        [1, 0],
      );
      assert.deepEqual(
        new Set(cloud.resizes.map((resize) => resize.nodes_to_remove.join())),
        new Set(['server-0', 'server-1']),
      );
      for (const name of ['idle-0', 'idle-1'])
        assert.deepEqual(taintKeys(await ns.get('Node', name)), [REMOVAL_TAINT]);
    },

    async 'asks again for the servers that failed, and not for more'() {
      const failed = { node_count: 1, status: 'UPDATE_FAILED', status_reason: 'Quota exceeded' };
      const { cloud, start, addPendingPods } = await cloudWith('short', failed);
      cloud.statusAfterResize = 'UPDATE_FAILED';
      await addPendingPods('job', 1, '3');
      const scaler = await start('--nodes=0:5:short', '--initial-node-group-backoff-duration=1s');
      await eventually(() => cloud.resizes.length >= 2);
      await scaler.stop();
      assert.deepEqual(new Set(cloud.resizes.map((resize) => resize.node_count)), new Set([1]));
    },

    async 'backs off when Magnum takes a growth back'() {
      const { cloud, ns, start, addPendingPods } = await cloudWith('undone');
      await addPendingPods('job', 1, '3');
      const scaler = await start('--nodes=0:5:undone');
      await scaler.waitForLine(/Grew a node group/);
      Object.assign(cloud.groups.at(-1), {
        node_count: 0,
        status: 'UPDATE_FAILED',
        status_reason: 'Bad flavor',
      });
      await eventAbout(ns, 'job', 'NotTriggerScaleUp', /backing off.*took the last resize back: Bad flavor/);
      assert.equal(cloud.resizes.length, 1);
      await scaler.stop();
    },

    async 'puts a node back to work when its removal was dropped'() {
      const { cloud, ns, start, addServer } = await cloudWith('kept', { node_count: 1 });
      cloud.resizesToDrop = 1;
      await addServer(0);
      const scaler = await start('--nodes=0:5:kept', '--provider-confirm-time=1s');
      await eventAbout(
        cluster.api,
        'kept-0',
        'ScaleDownFailed',
        /accepted the resize of kept-\w+ and did not carry it out/,
      );
      await eventually(async () => assert.deepEqual(taintKeys(await ns.get('Node', 'kept-0')), []));
      await moreScans(scaler);
      assert.equal(cloud.resizes.length, 1);
      await scaler.stop();
    },
  });
});
