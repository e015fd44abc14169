import assert from 'node:assert/strict';
import { container, eventually, type TestCluster } from '../../../support/index.ts';
import { resetContainerIn, strandIn } from '../rival-policies.ts';
import { Scene } from '../scene.ts';

const NEW_POD_FIRST = { 'snug.vpa/new-pod-first': 'true' };

export const holdCases = (cluster: TestCluster) => ({
  async 'waits out a learning period, a pause and a closed window'() {
    const hour = (offset: number) => (new Date().getUTCHours() + offset) % 24;
    const annotations = { 'snug.vpa/learning-period': '1d' };
    const scene = await Scene.open(cluster, { vpa: { annotations } });
    await scene.recommend();
    await scene.says('Learning', /ends at \d{4}-/);
    await scene.annotate({ 'snug.vpa/learning-period': null, 'snug.vpa/change-window': 'at night' });
    await scene.says('UpdateAnnotationInvalid', /change-window/);
    await scene.annotate({ 'snug.vpa/change-window': `${hour(3)}:00-${hour(4)}:00` });
    await scene.says('OutsideChangeWindow', /opens at \d{4}-/);
    await scene.annotate({
      'snug.vpa/change-window': `${hour(0)}:00-${hour(2)}:00`,
      'snug.vpa/paused': 'true',
    });
    await scene.says('Paused');
    assert.equal(await scene.replacements(), 0);
    await scene.annotate({ 'snug.vpa/paused': new Date(Date.now() + 2000).toISOString() });
    await scene.settlesAt('300m');
  },

  async 'leaves a pod that has opted out'() {
    const scene = await Scene.open(cluster);
    const [{ metadata }] = await scene.ns.pods('web');
    await scene.ns.patch('Pod', metadata.name, {
      metadata: { annotations: { 'snug.vpa/skip-updates': 'true' } },
    });
    await scene.recommend();
    await scene.says('PodOptedOut', new RegExp(metadata.name));
    await eventually(async () => assert.deepEqual(await scene.cpus(), ['100m', '300m']));
  },

  async 'waits for a rollout'() {
    const scene = await Scene.open(cluster);
    const gate = (schedulingGates: object[] | null) =>
      scene.ns.patch('Deployment', 'web', { spec: { template: { spec: { schedulingGates } } } });
    await gate([{ name: 'example.com/hold' }]);
    await eventually(async () => (await scene.replacements()) === 1);
    await scene.recommend();
    await scene.says('RolloutInProgress');
    assert.deepEqual(await scene.disruption(), { replacements: 1, leastReady: 2 });
    await gate(null);
    await scene.settlesAt('300m');
  },

  async 'and for one that is paused midway'() {
    const strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: 2 } };
    const scene = await Scene.open(cluster, { workload: { replicas: 4, spec: { strategy } } });
    const change = (spec: object) => scene.ns.patch('Deployment', 'web', { spec });
    await change({ template: { spec: { schedulingGates: [{ name: 'example.com/hold' }] } } });
    await eventually(async () => (await scene.replacements()) === 2);
    await change({ paused: true });
    await scene.recommend();
    await scene.says('RolloutInProgress', /paused/);
    assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 2 });
    await change({ paused: false, template: { spec: { schedulingGates: null } } });
    await scene.settlesAt('300m', 4);
  },

  async "starts a lone replica's successor first, by opt-in"() {
    const scene = await Scene.open(cluster, {
      workload: { replicas: 1 },
      vpa: { annotations: NEW_POD_FIRST },
    });
    await scene.recommend();
    await scene.settlesAt('300m', 1);
    assert.deepEqual(await scene.disruption(), { replacements: 1, leastReady: 1 });
  },

  async 'backs off when that restart is taken back'() {
    const scene = await Scene.open(cluster, {
      workload: { replicas: 1 },
      vpa: { annotations: NEW_POD_FIRST },
    });
    await strandIn(cluster, scene.ns, '300m');
    await scene.recommend();
    await eventually(async () => assert.deepEqual(await scene.cpus(), ['100m', '300m']));
    const template = { metadata: { annotations: { 'snug.vpa/restarted-at': null } } };
    await scene.ns.patch('Deployment', 'web', { spec: { template } });
    await scene.says('RestartUndone', /next attempt/);
    assert.deepEqual(await scene.disruption(), { replacements: 1, leastReady: 1 });
  },

  async 'starts none that a count of pods would refuse, and still evicts under it'() {
    const scene = await Scene.open(cluster, {
      workload: { replicas: 1 },
      vpa: { annotations: NEW_POD_FIRST },
    });
    await scene.ns.addQuota({ pods: '1' }, { pods: '1' });
    await scene.recommend();
    await scene.says('ReplacementWouldBeRefused', /compute allows no more pods/);
    await scene.ns.patch('VPA', 'web', {
      metadata: { annotations: { 'snug.vpa/new-pod-first': null } },
      spec: { updatePolicy: { minReplicas: 1 } },
    });
    await scene.settlesAt('300m', 1);
    assert.equal(await scene.replacements(), 1);
  },

  async 'starts none while a quota has no room for its ReplicaSet'() {
    const scene = await Scene.open(cluster, {
      workload: { replicas: 1 },
      vpa: { annotations: NEW_POD_FIRST },
    });
    const replicaSets = (count) => ({ 'count/replicasets.apps': count });
    await scene.ns.addQuota(replicaSets('1'), replicaSets('1'));
    await scene.recommend();
    await scene.says('ReplacementWouldBeRefused', /compute allows no more ReplicaSets/);
    await scene.ns.patch('ResourceQuota', 'compute', { spec: { hard: replicaSets('2') } });
    await scene.settlesAt('300m', 1);
    assert.deepEqual(await scene.disruption(), { replacements: 1, leastReady: 1 });
  },

  async 'says when the strategy rules that out'() {
    const workload = { replicas: 1, spec: { strategy: { type: 'Recreate' } } };
    const scene = await Scene.open(cluster, { workload, vpa: { annotations: NEW_POD_FIRST } });
    await scene.recommend();
    await scene.says('NewPodFirstImpossible', /RollingUpdate/);
    assert.equal(await scene.replacements(), 0);
  },

  async 'wastes no eviction on a sidecar that a later webhook resets'() {
    const containers = ['app', 'proxy'].map((name) => container(name, { cpu: '100m' }));
    const scene = await Scene.open(cluster, { workload: { containers } });
    await resetContainerIn(cluster, scene.ns, 'proxy');
    await scene.ns.recommend(
      'web',
      { target: { cpu: '300m' } },
      { containerName: 'proxy', target: { cpu: '300m' } },
    );
    await eventually(async () => assert.deepEqual(await scene.cpus(), ['300m', '300m']));
    await scene.says('PatchOverwritten', /container proxy in pod/);
    assert.equal(await scene.replacements(), 2);
  },
});
