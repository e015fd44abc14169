import assert from 'node:assert/strict';
import { container, deployment, eventually, vpa, type TestCluster } from '../../../support/index.ts';
import { budget, pinnedHpa, Scene } from '../scene.ts';

export const basicCases = (cluster: TestCluster) => ({
  async 'replaces pods one at a time, and tells of it with figures'() {
    const scene = await Scene.open(cluster, { vpa: { mode: 'Auto' } });
    await scene.recommend();
    await scene.settlesAt('300m');
    assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
    for (const reason of ['EvictedByVPA', 'EvictedPod']) {
      const events = await eventually(async () => {
        const found = await scene.ns.events(reason);
        return found.length === 2 && found;
      });
      assert.match(events[0].message, /Evicted pod web-.* app: cpu 100m to 300m/);
      assert.equal(events[0].source.component, 'vpa-updater');
    }
    assert.equal((await scene.ns.condition('web', 'RecommendationProvided')).status, 'True');

    const updater = cluster.processes.find(({ command }) => command === 'updater')!;
    const labels = { vpa_namespace: scene.ns.name, update_mode: 'Auto' };
    assert.equal(await updater.metric('vpa_updater_evicted_pods_total', labels), 2);
    assert.equal(
      await updater.metric('vpa_updater_controlled_pods_total', { update_mode: 'Auto', vpa_size_log2: '1' }),
      2,
    );
    await scene.ns.delete('VPA', 'web');
    await eventually(async () =>
      assert.doesNotMatch(await (await updater.get('/metrics')).text(), /update_mode="Auto"/),
    );
  },

  async 'keeps to the tolerance in a larger group'() {
    const scene = await Scene.open(cluster, { workload: { replicas: 6 } });
    await scene.recommend();
    await scene.settlesAt('300m', 6);
    const { replacements, leastReady } = await scene.disruption();
    assert.equal(replacements, 6);
    assert.ok(leastReady >= 3, `only ${leastReady} were Ready`);
  },

  async 'leaves pods alone in modes Off and Initial, until the mode changes'() {
    const scene = await Scene.open(cluster, { vpa: { mode: 'Off' } });
    const setMode = (updateMode: string) =>
      scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode } } });
    await scene.recommend();
    await scene.says('ModeOff');
    await setMode('Initial');
    await scene.says('ModeInitial');
    assert.equal(await scene.replacements(), 0);
    await setMode('Recreate');
    await scene.settlesAt('300m');
  },

  async 'says why one replica stays, and evicts it once minReplicas allows'() {
    const scene = await Scene.open(cluster, { workload: { replicas: 1 } });
    await scene.recommend();
    await scene.says('BelowMinReplicas', /1 replica, and minReplicas is 2\. Set/);
    await eventually(async () => (await scene.ns.events('BelowMinReplicas'))[0]?.type === 'Warning');
    await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { minReplicas: 1 } } });
    await scene.settlesAt('300m', 1);
  },

  async 'says that a request lies within wide bounds, and until when'() {
    const scene = await Scene.open(cluster, {
      vpa: { containerPolicies: [{ containerName: '*', controlledResources: ['CPU'] }] },
    });
    await scene.ns.recommend('web', { target: { cpu: '25m' }, upperBound: { cpu: '10' } });
    const { status } = await scene.says('WithinBounds', /until \d{4}-.*cpu 100m to 25m/);
    assert.deepEqual([status, await scene.replacements()], ['True', 0]);
  },

  async 'names a disruption budget, and goes on when it allows'() {
    const scene = await Scene.open(cluster, {
      objects: [deployment('web'), budget('guard', { minAvailable: 2 })],
    });
    await scene.recommend();
    await scene.says('DisruptionBudget', /guard/);
    await scene.ns.create(budget('second', { minAvailable: 1 }));
    await scene.says('BudgetsOverlap', /guard and second/);
    assert.equal(await scene.replacements(), 0);
    await scene.ns.delete('PodDisruptionBudget', 'guard');
    await scene.settlesAt('300m');
  },

  async 'finishes an eviction that spent the budget and was cut off, and keeps to that budget'() {
    const scene = await Scene.open(cluster, {
      objects: [deployment('web'), budget('guard', { minAvailable: 1 })],
    });
    const [{ metadata }] = await scene.ns.readyPods('web');
    // Times have whole seconds, and a grant as old as the pod may be its predecessor's.
    await eventually(() => Date.now() > Date.parse(metadata.creationTimestamp) + 1000);
    // The API server spends the budget first, and then finds that it cannot delete the pod.
    const eviction = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name: metadata.name },
      deleteOptions: { preconditions: { uid: crypto.randomUUID() } },
    };
    const path = `${await scene.ns.path('Pod', metadata.name)}/eviction`;
    await eventually(() => assert.rejects(scene.ns.connection.send('POST', path, eviction), /UID/));
    await scene.recommend();
    await scene.settlesAt('300m');
    assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
  },

  async 'obeys evictionRequirements'() {
    const evictionRequirements = [{ resources: ['cpu'], changeRequirement: 'TargetHigherThanRequests' }];
    const scene = await Scene.open(cluster, { vpa: { updatePolicy: { evictionRequirements } } });
    await scene.recommend({ cpu: '50m' });
    await scene.says('EvictionRequirementsUnmet');
    assert.equal(await scene.replacements(), 0);
    await scene.recommend();
    await scene.settlesAt('300m');
  },

  async "passes each pod's patched usage on to its replacement"() {
    const scene = await Scene.open(cluster, { workload: { replicas: 4 } });
    const usages = ['500m', '600m', '700m'];
    const pods = await scene.ns.pods('web');
    for (const [index, cpu] of usages.entries()) await scene.ns.setUsage(pods[index].metadata.name, { cpu });
    await scene.recommend();
    await scene.settlesAt('300m', 4);
    const inherited = (await scene.ns.pods('web')).map(
      ({ metadata }): string => metadata.annotations['kwok.x-k8s.io/usage-cpu'] ?? 'none',
    );
    assert.deepEqual(inherited.sort(), [...usages, 'none']);
  },

  async 'follows the older of two VPAs, and the other says so'() {
    const scene = await Scene.open(cluster, { vpa: { mode: 'Initial' } });
    await scene.ns.create(vpa('younger', { target: { name: 'web' } }));
    await scene.recommend();
    await scene.ns.recommend('younger', { target: { cpu: '500m' } });
    await scene.says('Overruled', /VPA web/, 'younger');
    assert.equal(await scene.replacements(), 0);
    await scene.ns.delete('VPA', 'web');
    await eventually(async () => assert.deepEqual(await scene.cpus(), ['500m', '500m']));
  },

  async 'holds CPU for an HPA, and still manages memory'() {
    const scene = await Scene.open(cluster, { objects: [pinnedHpa('cpu'), deployment('web')] });
    await scene.recommend({ cpu: '300m', memory: '1Gi' });
    await eventually(async () =>
      assert.deepEqual(await scene.ns.requests('web'), Array(2).fill({ cpu: '100m', memory: '1Gi' })),
    );
    await eventually(async () =>
      assert.match((await scene.ns.condition('web', 'HeldByHpa')).message, /cpu.*scaler/),
    );
    await scene.annotate({ 'snug.vpa/ignore-hpa': 'true' });
    await scene.settlesAt('300m');
    await eventually(async () => assert.equal(await scene.ns.condition('web', 'HeldByHpa'), undefined));
  },

  async 'evicts once under a pod LimitRange, though one container is very steady'() {
    const limits = [{ type: 'Pod', max: { cpu: '600m' } }];
    const containers = ['app', 'steady'].map((name) => container(name, { cpu: '100m' }, { cpu: '100m' }));
    const range = { apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'range' }, spec: { limits } };
    const scene = await Scene.open(cluster, { objects: [range, deployment('web', { containers })] });
    await scene.ns.recommend(
      'web',
      { target: { cpu: '800m' }, lowerBound: { cpu: '200m' }, upperBound: { cpu: '8' } },
      { containerName: 'steady', target: { cpu: '400m' } },
    );
    await scene.settlesAt('400m');
    assert.equal(await scene.replacements(), 2);
    assert.equal((await scene.ns.condition('web', 'Capped')).reason, 'PodLimitRangeMax');
  },

  async "follows a LimitRange's default limit up, but not down below the need"() {
    const spec = (cpu) => ({ limits: [{ type: 'Container', default: { cpu } }] });
    const range = { apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'range' }, spec: spec('200m') };
    const scene = await Scene.open(cluster, {
      objects: [range, deployment('web', { containers: [container('app', { cpu: '100m' })] })],
      vpa: { containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }] },
    });
    await scene.recommend({ cpu: '800m' });
    await scene.settlesAt('200m');
    await scene.ns.patch('LimitRange', 'range', { spec: spec('1') });
    await scene.settlesAt('800m');
    await scene.ns.patch('LimitRange', 'range', { spec: spec('300m') });
    await scene.says('ReplacementTooSmall', /limit of 1, .* one of 300m/);
    assert.equal(await scene.replacements(), 4);
  },
});
