import assert from 'node:assert/strict';
import { isUnschedulable } from '@snug/core/api';
import {
  deployment,
  eventually,
  node,
  pod,
  quota,
  type TestCluster,
  vpa,
  workload,
} from '../../../support/index.ts';
import { dryRunPod, untilSeen } from '../../admission/probes.ts';
import { on, pool, Scene } from '../scene.ts';
import { watchObjects } from '../watch.ts';

/** Admission asks for the pod's whole share, where what is free would have been accepted. */
async function untilRefusedBesideOldPods(ns) {
  const [replicaSet] = await ns.list('ReplicaSet');
  const owner = { ...replicaSet, apiVersion: 'apps/v1', kind: 'ReplicaSet' };
  const { metadata, spec } = replicaSet.spec.template;
  await eventually(() =>
    assert.rejects(dryRunPod(ns, owner, spec, metadata), /requested: requests.memory=768955733,/),
  );
}

export const roomCases = (cluster: TestCluster) => ({
  async 'caps 6 CPUs to a 4-CPU node less its daemons, and says so'() {
    await cluster.api.create(node('four-0', pool('four', '4')), node('four-1', pool('four', '4')));
    const daemons = workload('DaemonSet', 'agent', { requests: { cpu: '200m' }, podSpec: on('four') });
    const selector = { matchLabels: { app: 'web' } };
    const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector: selector }];
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } };
    const scene = await Scene.open(cluster, {
      objects: [daemons, deployment('web', { podSpec: { ...on('four'), affinity } })],
    });
    await scene.ns.readyPods('agent');
    await scene.recommend({ cpu: '6' });
    await scene.settlesAt('3800m');
    assert.match((await scene.ns.condition('web', 'Capped')).message, /from 6 to 3\.8 to fit the largest/);
    assert.equal(await scene.replacements(), 2);
  },

  async 'keeps two pods of 450m running on one 500m node, and moves them when a node comes'() {
    await cluster.api.create(node('small-0', pool('small', '500m')));
    const scene = await Scene.open(cluster, { workload: { podSpec: on('small') } });
    await scene.recommend({ cpu: '450m' });
    await scene.says('NoRoom', /cpu 100m to 450m/);
    assert.equal(await scene.replacements(), 0);
    await cluster.api.create(node('small-1', pool('small', '500m')));
    await scene.settlesAt('450m');
  },

  async 'keeps a pod whose room a Pending one would take, until that has gone'() {
    await cluster.api.create(node('full', pool('full', '2200m')));
    const scene = await Scene.open(cluster, { workload: { requests: { cpu: '1' }, podSpec: on('full') } });
    await scene.ns.create(pod('batch', { requests: { cpu: '1' }, podSpec: on('full') }));
    await eventually(async () => isUnschedulable(await scene.ns.get('Pod', 'batch')));
    await scene.recommend({ cpu: '800m' });
    await scene.says('NoRoom', /Pending pod .*batch would take the freed room/);
    assert.equal(await scene.replacements(), 0);
    await scene.ns.delete('Pod', 'batch');
    await scene.settlesAt('800m');
  },

  async 'never lets two workloads count on one gap'() {
    await cluster.api.create(node('gap', pool('gap', '2700m')));
    const open = () => Scene.open(cluster, { workload: { replicas: 3, podSpec: on('gap') } });
    // The first takes one gap. The rest share a canary, and so come to the other at the same moment.
    const scenes = await Promise.all(Array.from({ length: 5 }, open));
    await Promise.all(scenes.map((scene) => scene.recommend({ cpu: '600m' })));
    await Promise.all(scenes.map((scene) => scene.says('NoRoom')));
    await Promise.all(scenes.map((scene) => scene.ns.readyPods('web', 3)));
    await eventually(async () => {
      const cpus = await Promise.all(scenes.map((scene) => scene.cpus()));
      assert.deepEqual(cpus.flat().sort(), [...Array(13).fill('100m'), '600m', '600m']);
    });
    const counts = await Promise.all(scenes.map((scene) => scene.replacements()));
    assert.equal(
      counts.reduce((sum, count) => sum + count),
      2,
    );
  },

  async "evicts no pod whose replacement could take the room that another's still waits for"() {
    await cluster.api.create(node('wide', pool('scarce', '1')), node('narrow', pool('scarce', '350m')));
    const open = (cpu) =>
      Scene.open(cluster, {
        workload: { replicas: 1, requests: { cpu }, podSpec: on('scarce') },
        vpa: { updatePolicy: { minReplicas: 1 } },
      });
    const large = await open('600m');
    const small = await open('100m');
    assert.equal((await small.ns.pods('web'))[0].spec.nodeName, 'narrow');
    // Finalizers stand in for a slow shutdown.
    const olds = await Promise.all(
      [large, small].map(async ({ ns }) => ({ ns, name: (await ns.pods('web'))[0].metadata.name })),
    );
    const setFinalizers = (finalizers) =>
      Promise.all(olds.map(({ ns, name }) => ns.patch('Pod', name, { metadata: { finalizers } })));
    await setFinalizers(['example.test/slow']);

    await large.recommend({ cpu: '900m' });
    await eventually(async () => (await large.ns.pods('web')).some(isUnschedulable));
    await small.recommend({ cpu: '300m' });
    await small.says(
      'AwaitingReplacement',
      new RegExp(`replacement of pod .*${olds[0].name} must have a node`),
    );
    assert.equal(await small.replacements(), 0);
    await setFinalizers(null);
    await large.settlesAt('900m', 1);
    await small.settlesAt('300m', 1);
  },

  async 'evicts no pod whose replacement would preempt another, until a node has room beside it'() {
    const priorityClass = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'first' },
      value: 1000,
    };
    await cluster.api.create(priorityClass, node('ranked-0', pool('ranked', '3')));
    const podSpec = { ...on('ranked'), priorityClassName: 'first' };
    const objects = [
      pod('bystander', { requests: { cpu: '1' }, podSpec: on('ranked') }),
      deployment('web', { requests: { cpu: '1' }, podSpec }),
    ];
    const scene = await Scene.open(cluster, { objects });
    await scene.ns.readyPods('bystander', 1);
    await scene.recommend({ cpu: '800m' });
    await scene.says('NoRoom', /would preempt another, such as \S+bystander/);
    assert.equal(await scene.replacements(), 0);
    await cluster.api.create(node('ranked-1', pool('ranked', '3')));
    await scene.settlesAt('800m');
    await scene.ns.readyPods('bystander', 1);
  },

  async 'loses no pod to a quota on requests'() {
    const scene = await Scene.open(cluster, {
      objects: [quota({ 'requests.cpu': '450m' }), deployment('web')],
    });
    await scene.recommend();
    await scene.settlesAt('150m');
    assert.equal((await scene.ns.condition('web', 'Capped')).reason, 'ResourceQuota');
    assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
  },

  async 'grows into the room that a pod of another workload leaves in a quota'() {
    const scene = await Scene.open(cluster, {
      objects: [
        quota({ 'requests.cpu': '1' }),
        pod('batch', { requests: { cpu: '550m' } }),
        deployment('web'),
      ],
    });
    await scene.recommend();
    await scene.settlesAt('150m');
    await scene.ns.delete('Pod', 'batch');
    await scene.settlesAt('300m');
  },

  async 'evicts nothing while Karpenter drains a node of the workload'() {
    await cluster.api.create(node('drained', pool('drained', '4')));
    const scene = await Scene.open(cluster, { workload: { podSpec: on('drained') } });
    const { taints } = (await cluster.api.get('Node', 'drained')).spec;
    const disrupted = { key: 'karpenter.sh/disrupted', effect: 'NoSchedule' };
    await cluster.api.patch('Node', 'drained', { spec: { taints: [...taints, disrupted] } });
    await scene.recommend();
    await scene.says('NodeDraining', /Node drained is being drained/);
    assert.equal(await scene.replacements(), 0);
    await cluster.api.patch('Node', 'drained', { spec: { taints } });
    await scene.settlesAt('300m');
  },

  async 'nor just after one was cordoned'() {
    await cluster.api.create(node('cordoned', pool('cordoned', '4')));
    const scene = await Scene.open(cluster, { workload: { podSpec: on('cordoned') } });
    await cluster.api.patch('Node', 'cordoned', { spec: { unschedulable: true } });
    await scene.recommend();
    await scene.says('NodeDraining', /Node cordoned has been cordoned/);
    assert.equal(await scene.replacements(), 0);
    await cluster.api.patch('Node', 'cordoned', { spec: { unschedulable: false } });
    await scene.settlesAt('300m');
  },

  async 'but goes on past a removal taint that is an hour old'() {
    await cluster.api.create(node('left', pool('left', '4')));
    const scene = await Scene.open(cluster, {
      workload: { podSpec: { ...on('left'), tolerations: [{ operator: 'Exists' }] } },
    });
    const { taints } = (await cluster.api.get('Node', 'left')).spec;
    const taintedAgo = (seconds) => {
      const value = String(Math.floor(Date.now() / 1000) - seconds);
      const removal = { key: 'ToBeDeletedByClusterAutoscaler', value, effect: 'NoSchedule' };
      return cluster.api.patch('Node', 'left', { spec: { taints: [...taints, removal] } });
    };
    await taintedAgo(0);
    await scene.recommend();
    await scene.says('NodeDraining', /Node left is being drained/);
    await taintedAgo(3600);
    await scene.settlesAt('300m');
  },

  async 'keeps a pod whose CPU only its cordoned node has room for'() {
    await cluster.api.create(node('roomy', pool('uneven', '8')), node('cramped', pool('uneven', '2')));
    const scene = await Scene.open(cluster, { workload: { podSpec: on('uneven') } });
    await scene.recommend({ cpu: '3' });
    await scene.settlesAt('3');
    await cluster.api.patch('Node', 'roomy', { spec: { unschedulable: true } });
    await scene.recommend({ cpu: '3', memory: '1Gi' });
    await scene.says('ReplacementTooSmall', /Node roomy is cordoned .* would get 2 of CPU/);
  },

  async 'loses no pod to a quota on limits'() {
    const web = deployment('web', { requests: { cpu: '100m', memory: '64Mi' }, limits: { memory: '1Gi' } });
    const scene = await Scene.open(cluster, { objects: [quota({ 'limits.memory': '4Gi' }), web] });
    await scene.recommend({ cpu: '300m', memory: '768Mi' });
    await scene.settlesAt('300m');
    assert.equal((await scene.ns.condition('web', 'Capped')).reason, 'ResourceQuota');
    assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
  },

  async "gives a quota's spare room to one replacement at a time"() {
    const ns = await cluster.namespace();
    const names = ['a', 'b', 'c', 'd'];
    const requests = { cpu: '100m', memory: '128Mi' };
    for (const name of names)
      await ns.create(
        deployment(name, { replicas: 1, requests }),
        vpa(name, { updatePolicy: { minReplicas: 1 } }),
      );
    const moveAllTo = async (target) => {
      await Promise.all(names.map((name) => ns.recommend(name, { target })));
      for (const name of names)
        await eventually(async () => assert.deepEqual(await ns.requests(name), [target]));
    };
    await moveAllTo({ cpu: '100m', memory: '1Gi' });
    for (const name of names) await ns.readyPods(name, 1);
    await ns.addQuota({ 'requests.memory': '5400Mi' }, { 'requests.memory': '4Gi' });

    const sizes = new Set();
    const watch = await watchObjects(cluster, `${await ns.path('Pod')}?labelSelector=app`, (pods) => {
      for (const { spec } of pods) sizes.add(spec.containers[0].resources.requests.memory);
    });
    await moveAllTo({ cpu: '300m', memory: '1Gi' });
    await watch.caughtUp();
    assert.deepEqual([...sizes], ['1Gi']);
  },

  async 'cuts grown pods under a nearly full quota, and none comes back at less than it needs'() {
    const scene = await Scene.open(cluster, { workload: { requests: { cpu: '100m', memory: '128Mi' } } });
    const { ns } = scene;
    await scene.recommend({ cpu: '300m', memory: '1Gi' });
    await scene.settlesAt('300m');
    await ns.addQuota({ 'requests.memory': '2200Mi' }, { 'requests.memory': '2Gi' });
    await untilRefusedBesideOldPods(ns);
    const sizes = new Set();
    const watch = await watchObjects(cluster, `${await ns.path('Pod')}?labelSelector=app`, (pods) => {
      for (const { spec } of pods) sizes.add(spec.containers[0].resources.requests.memory);
    });

    await scene.recommend({ cpu: '200m', memory: '700Mi' });
    await scene.settlesAt('200m');
    await watch.caughtUp();
    assert.deepEqual([...sizes], ['1Gi', '700Mi']);
  },

  async 'rescues a pod that an earlier recommendation left Pending'() {
    await cluster.api.create(node('tight', pool('tight', '2')));
    const objects = [
      pod('neighbour', { requests: { cpu: '1' }, podSpec: on('tight') }),
      deployment('web', { replicas: 1, podSpec: on('tight') }),
    ];
    const scene = await Scene.open(cluster, { objects, workload: { replicas: 1 } });
    await scene.ns.readyPods('neighbour', 1);
    await scene.recommend({ cpu: '1500m' });
    await scene.says('BelowMinReplicas');
    await untilSeen(cluster, scene.ns, 'web');
    await scene.ns.delete('Pod', (await scene.ns.pods('web'))[0].metadata.name);
    await eventually(async () => assert.deepEqual(await scene.cpus(), ['1500m']));
    await scene.ns.recommend('web', { target: { cpu: '300m' }, upperBound: { cpu: '2' } });
    await scene.settlesAt('300m', 1);
  },
});
