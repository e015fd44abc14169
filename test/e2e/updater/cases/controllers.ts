import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { eventually, node, workload, type TestCluster } from '../../../support/index.ts';
import { Scene } from '../scene.ts';

const ON_DELETE = { spec: { updateStrategy: { type: 'OnDelete' } } };

/** Returns once the updater knows of the new template, with the pods up to date at `cpu`. Until then, it may evict none. */
async function stageTemplate(scene: Scene, kind: string, cpu: string): Promise<void> {
  const keep = (minReplicas) => scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { minReplicas } } });
  await keep(3);
  await scene.ns.patch(kind, 'web', { spec: { template: { metadata: { labels: { release: 'next' } } } } });
  await scene.recommend({ cpu: '900m' });
  await scene.says('TemplateChanged');
  await scene.recommend({ cpu });
  await scene.says('UpToDate');
  await keep(null);
}

export const controllerCases = (cluster: TestCluster) => ({
  async 'lets each replacement stay Ready for minReadySeconds before the next pod goes'() {
    const scene = await Scene.open(cluster, { workload: { spec: { minReadySeconds: 8 } } });
    await scene.recommend();
    await scene.settlesAt('300m');
    const [first, second] = (await scene.ns.pods('web'))
      .map(({ metadata }) => Date.parse(metadata.creationTimestamp))
      .toSorted((a, b) => a - b);
    assert.ok(second - first >= 8000, `the second came ${second - first} ms after the first`);
  },

  async 'evicts no pod of a StatefulSet that an unready one before it would keep from coming back'() {
    const objects = [workload('StatefulSet', 'web', { replicas: 4 })];
    const scene = await Scene.open(cluster, {
      objects,
      workload: { replicas: 4 },
      vpa: { target: { kind: 'StatefulSet' } },
    });
    await scene.ns.patch('Pod', 'web-0', { metadata: { annotations: { 'snug.vpa/skip-updates': 'true' } } });
    const unready = { status: { conditions: [{ type: 'Ready', status: 'False' }] } };
    await scene.ns.patch('Pod', 'web-0/status', unready, 'strategic-merge');
    await scene.recommend();
    await scene.says('AwaitingLowerOrdinal', /until pod web-0 is Ready/);
    assert.equal(await scene.replacements(), 0);
    await scene.ns.delete('Pod', 'web-0');
    await scene.settlesAt('300m', 4);
  },

  async 'evicts no pod while a sibling cannot restart for want of its Secret'() {
    const scene = await Scene.open(cluster, { workload: { replicas: 4 } });
    const [{ metadata, status }] = await scene.ns.pods('web');
    const blocked = {
      ...status.containerStatuses[0],
      ready: false,
      state: { waiting: { reason: 'CreateContainerConfigError' } },
      lastState: { terminated: { exitCode: 1, finishedAt: formatTime(Date.now() + 1000) } },
    };
    await scene.ns.patch('Pod', `${metadata.name}/status`, {
      status: { conditions: [{ type: 'Ready', status: 'False' }], containerStatuses: [blocked] },
    });
    await scene.recommend();
    await scene.says('ReplacementWouldNotStart', /CreateContainerConfigError/);
    assert.equal(await scene.replacements(), 0);
    await scene.ns.delete('Pod', metadata.name);
    await scene.settlesAt('300m', 4);
  },

  async 'moves no pod of a StatefulSet to a template that waits for its deletion'() {
    const objects = [workload('StatefulSet', 'web', ON_DELETE)];
    const scene = await Scene.open(cluster, { objects, vpa: { target: { kind: 'StatefulSet' } } });
    await scene.recommend();
    await scene.settlesAt('300m');
    await stageTemplate(scene, 'StatefulSet', '300m');
    await scene.recommend({ cpu: '500m' });
    await scene.says('TemplateChanged');
    assert.equal(await scene.replacements(), 2);
  },

  async 'nor of a DaemonSet'() {
    const pair = { labels: { pair: 'yes' }, taints: [{ key: 'pair', effect: 'NoSchedule' }] };
    await cluster.api.create(node('pair-0', pair), node('pair-1', pair));
    const podSpec = { nodeSelector: pair.labels, tolerations: [{ key: 'pair', operator: 'Exists' }] };
    const objects = [workload('DaemonSet', 'web', { ...ON_DELETE, podSpec })];
    const scene = await Scene.open(cluster, { objects, vpa: { target: { kind: 'DaemonSet' } } });
    await stageTemplate(scene, 'DaemonSet', '100m');
    await scene.recommend();
    await scene.says('TemplateChanged');
    assert.equal(await scene.replacements(), 0);
  },

  async 'moves no pod of a halted StatefulSet back to its old template'() {
    const partitioned = (partition) => ({ updateStrategy: { rollingUpdate: { partition } } });
    const objects = [workload('StatefulSet', 'web', { spec: partitioned(1) })];
    const scene = await Scene.open(cluster, { objects, vpa: { target: { kind: 'StatefulSet' } } });
    const releases = async () =>
      (await scene.ns.readyPods('web')).map(({ metadata }) => metadata.labels.release);
    await scene.ns.patch('StatefulSet', 'web', {
      spec: { template: { metadata: { labels: { release: 'next' } } } },
    });
    await eventually(async () => assert.deepEqual(await releases(), [undefined, 'next']));
    // The updater must have seen the halt before any pod is due.
    await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { minReplicas: 3 } } });
    await scene.ns.patch('StatefulSet', 'web', { spec: partitioned(2) });
    await scene.ns.patch('Pod', 'web-0', { metadata: { annotations: { 'snug.vpa/skip-updates': 'true' } } });
    await scene.recommend();
    await scene.says('TemplateChanged', /web-1 is below the partition/);
    await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { minReplicas: null } } });
    await scene.ns.patch('Pod', 'web-0', { metadata: { annotations: { 'snug.vpa/skip-updates': null } } });
    await eventually(async () =>
      assert.deepEqual(
        (await scene.ns.requests('web')).map(({ cpu }) => cpu),
        ['300m', '100m'],
      ),
    );
    await scene.says('TemplateChanged');
    assert.deepEqual(await releases(), [undefined, 'next']);
  },

  async 'does not start a new pod first where the Deployment has no surge'() {
    const scene = await Scene.open(cluster, {
      workload: { replicas: 1, spec: { strategy: { rollingUpdate: { maxSurge: 0 } } } },
      vpa: { annotations: { 'snug.vpa/new-pod-first': 'true' } },
    });
    await scene.recommend();
    await scene.says('NewPodFirstImpossible', /maxSurge/);
    assert.equal(await scene.replacements(), 0);
  },
});
