import assert from 'node:assert/strict';
import {
  deployment,
  eventually,
  looseCrd,
  node,
  ownedBy,
  pod,
  podTemplate,
  SCALE,
  vpa,
  workload,
  type Namespace,
  type TestCluster,
} from '../../../support/index.ts';
import { untilSeen } from '../../admission/probes.ts';
import { on, pool, Scene } from '../scene.ts';

function createOwner(ns: Namespace, group: string, kind: string, spec: object = {}): Promise<any> {
  return eventually(() => ns.create({ apiVersion: `${group}/v1`, kind, metadata: { name: 'web' }, spec }));
}

const webPod = (name: string, options = {}) => ({
  ...pod('web', options),
  metadata: { name, labels: { app: 'web' } },
});

export function ownerCases(cluster: TestCluster) {
  async function replacesOneAtATime(object: any): Promise<void> {
    const { apiVersion, kind } = object;
    const scene = await Scene.open(cluster, { objects: [object], vpa: { target: { apiVersion, kind } } });
    await scene.recommend();
    await scene.settlesAt('300m');
    assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
  }

  return {
    'a StatefulSet': () => replacesOneAtATime(workload('StatefulSet', 'web')),
    'a ReplicaSet': () => replacesOneAtATime(workload('ReplicaSet', 'web')),

    'a ReplicationController': () =>
      replacesOneAtATime({
        apiVersion: 'v1',
        kind: 'ReplicationController',
        metadata: { name: 'web' },
        spec: { replicas: 2, template: podTemplate('web') },
      }),

    async 'a DaemonSet, and not its namesake from another group'() {
      await cluster.api.create(
        node('daemon-0', pool('daemon', '4')),
        node('daemon-1', pool('daemon', '4')),
        looseCrd('apps.kruise.io', 'v1', 'DaemonSet'),
      );
      const objects = [workload('DaemonSet', 'web', { podSpec: on('daemon') })];
      const scene = await Scene.open(cluster, { objects, vpa: { target: { kind: 'DaemonSet' } } });
      const stranger = ownedBy(await createOwner(scene.ns, 'apps.kruise.io', 'DaemonSet'), pod('stranger'));
      const { metadata } = await scene.ns.create(stranger);
      await scene.recommend();
      await scene.settlesAt('300m');
      assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
      assert.equal((await scene.ns.pods('stranger'))[0].metadata.uid, metadata.uid);
    },

    async 'a Deployment, and not another whose selector overlaps'() {
      const scene = await Scene.open(cluster);
      const other = deployment('web', { requests: { cpu: '50m' } });
      await scene.ns.create({ ...other, metadata: { name: 'other' } });
      await scene.ns.readyPods('web', 4);
      await scene.recommend();
      await eventually(async () => assert.deepEqual(await scene.cpus(), ['300m', '300m', '50m', '50m']));
      await scene.says('UpToDate');
      assert.equal(await scene.replacements(), 4);
    },

    async 'an operator without /scale, aimed at directly or through its Deployment'() {
      await cluster.api.create(looseCrd('example.com', 'v1', 'Shop'));
      for (const target of [{}, { apiVersion: 'example.com/v1', kind: 'Shop' }]) {
        const scene = new Scene(await cluster.namespace());
        await scene.ns.create(ownedBy(await createOwner(scene.ns, 'example.com', 'Shop'), deployment('web')));
        await scene.ns.readyPods('web');
        await scene.ns.create(vpa('web', { target }));
        await scene.recommend();
        await scene.settlesAt('300m');
      }
    },

    async 'a custom controller of pods, within the tolerance of its /scale'() {
      await cluster.api.create(looseCrd('example.com', 'v1', 'Herd', { scale: SCALE }));
      const scene = new Scene(await cluster.namespace());
      const herd = await createOwner(scene.ns, 'example.com', 'Herd', { replicas: 3 });
      await scene.ns.create(ownedBy(herd, webPod('a')), ownedBy(herd, webPod('b')));
      await scene.ns.readyPods('web');
      await scene.record(cluster);
      await scene.ns.create(vpa('web', { target: { apiVersion: 'example.com/v1', kind: 'Herd' } }));
      await scene.recommend();
      await scene.says('ToleranceReached', /Herd web may have 1 of 3 pods down/);
      for (const name of ['c', 'd']) {
        await scene.ns.create(ownedBy(herd, webPod(name)));
        await scene.ns.readyPods('web');
      }
      await scene.ns.create(ownedBy(herd, webPod('e')));
      await scene.settlesAt('300m', 3);
      assert.equal((await scene.disruption()).leastReady, 2);
    },

    async 'a CronJob, whose next run is sized'() {
      const podSpec = { restartPolicy: 'Never' };
      const jobTemplate = { spec: { template: podTemplate('web', { podSpec }) } };
      const target = { apiVersion: 'batch/v1', kind: 'CronJob' };
      const scene = new Scene(await cluster.namespace());
      const spec = { schedule: '0 0 1 1 *', suspend: true, jobTemplate };
      const cronJob = await scene.ns.create({ ...target, metadata: { name: 'web' }, spec });
      await scene.ns.create(vpa('web', { target }));
      await scene.recommend();
      await scene.says('NoPods');
      await untilSeen(cluster, scene.ns, 'web');
      await scene.ns.create(
        ownedBy(cronJob, { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'run' }, ...jobTemplate }),
      );
      await eventually(async () => assert.deepEqual(await scene.cpus(), ['300m']));
    },

    async "never a Job's pod, though the next run is sized"() {
      // kwok completes a Job's pods as soon as they run, so these wait at a gate.
      const podSpec = { restartPolicy: 'Never', schedulingGates: [{ name: 'example.com/hold' }] };
      const spec = { parallelism: 2, template: podTemplate('web', { podSpec }) };
      const scene = new Scene(await cluster.namespace());
      await scene.ns.create({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'web' }, spec });
      await eventually(async () => assert.deepEqual(await scene.cpus(), ['100m', '100m']));
      await scene.ns.create(vpa('web', { target: { apiVersion: 'batch/v1', kind: 'Job' } }));
      await scene.recommend();
      await scene.says('RunsToCompletion');
      await untilSeen(cluster, scene.ns, 'web');
      await scene.ns.patch('Job', 'web', { spec: { parallelism: 3 } });
      await eventually(async () => assert.deepEqual(await scene.cpus(), ['100m', '100m', '300m']));
    },
  };
}
