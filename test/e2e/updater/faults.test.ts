import assert from 'node:assert/strict';
import {
  deployment,
  eventually,
  freePort,
  node,
  PATIENT_WEBHOOK,
  pod,
  useCluster,
  vpa,
  workload,
  type SnugProcess,
} from '../../support/index.ts';
import { startRelay } from '../recommender/relay.ts';
import { denyIn, resetContainerIn, strandIn } from './rival-policies.ts';
import { on, pool, Scene } from './scene.ts';

describe('the updater, when things go wrong', function () {
  this.timeout(120_000);
  const cluster = useCluster();
  let admission: SnugProcess | undefined;
  let updaters: SnugProcess[] = [];

  async function startUpdater(...flags: string[]): Promise<SnugProcess> {
    const updater = await cluster.start('updater', ['--updater-interval=1h', ...flags]);
    updaters.push(updater);
    return updater;
  }

  async function needAdmission(): Promise<SnugProcess> {
    if (!admission?.running) admission = await cluster.start('admission', [PATIENT_WEBHOOK]);
    return admission;
  }

  // A stopped updater gives its jobs back at once, and the next test's need not wait for them.
  afterEach(async () => {
    await Promise.all(updaters.map((updater) => updater.stop()));
    updaters = [];
    for (const { metadata } of await cluster.api.list('VPA')) {
      await cluster.api.connection.send(
        'DELETE',
        await cluster.api.path('VPA', metadata.name, metadata.namespace),
      );
    }
  });

  it("trusts admission's Lease alone when told to, and wastes one eviction on a missing webhook", async () => {
    const [scene] = await Promise.all([Scene.open(cluster), startUpdater('--prove-admission=false')]);
    await scene.recommend();
    await scene.says('AdmissionUnavailable', /Lease kube-system\/vpa-admission-controller does not exist/);
    const metadata = { name: 'vpa-admission-controller', namespace: 'kube-system' };
    await cluster.api.create({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata });
    await scene.says('WebhookMissed', /next attempt is at/);
    assert.equal(await scene.replacements(), 1);
  });

  it("writes a VPA's conditions though a policy refuses those of many others", async () => {
    const [locked, open] = [await cluster.namespace(), await cluster.namespace()];
    const rule = {
      operations: ['UPDATE'],
      apiGroups: ['autoscaling.k8s.io'],
      resources: ['verticalpodautoscalers/status'],
    };
    await denyIn(cluster, locked, rule, 'no statuses here');
    const workloadOf = (name) => [deployment(name, { replicas: 1 }), vpa(name)];
    await locked.create(...'abcdefgh'.split('').flatMap(workloadOf));
    await eventually(() => assert.rejects(locked.patch('VPA', 'a/status', {}), /no statuses here/));
    const updater = await startUpdater();
    await eventually(() => assert.match(updater.output, /Could not write conditions/));
    await open.create(...workloadOf('web'));
    await eventually(async () => assert.ok((await open.get('VPA', 'web')).status?.conditions.length > 0));
  });

  it('evicts nothing while the webhook is unregistered, frozen or dead, though its Lease is fresh', async () => {
    const [scene] = await Promise.all([Scene.open(cluster), startUpdater()]);
    await scene.recommend();
    await scene.says('AdmissionUnavailable', /vpa-webhook-config is missing/);
    const running = await needAdmission();
    await scene.settlesAt('300m');

    running.signal('SIGSTOP');
    await scene.recommend({ cpu: '400m' });
    await scene.says('AdmissionUnavailable', /no answer|could not be tested/);
    await running.kill();
    assert.equal(await scene.replacements(), 2);
    await needAdmission();
    await scene.settlesAt('400m');
    assert.equal(await scene.replacements(), 4);
  });

  it('resizes a sibling while the eviction of the first pod in line waits for admission', async () => {
    await admission?.kill();
    const options = { vpa: { mode: 'InPlaceOrRecreate' } };
    const [scene] = await Promise.all([Scene.open(cluster, options), startUpdater()]);
    await scene.recommend();
    await scene.says('AdmissionUnavailable');
    // Only a pod whose node reports its size can be resized, and kwok reports none.
    const [, second] = (await scene.ns.pods('web')).map(({ metadata }): string => metadata.name).sort();
    const reportSize = (cpu: string) =>
      scene.ns.patch('Pod', `${second}/status`, [
        { op: 'add', path: '/status/containerStatuses/0/resources', value: { requests: { cpu } } },
      ]);
    await reportSize('100m');
    await eventually(async () => assert.deepEqual(await scene.cpus(), ['100m', '300m']));
    await reportSize('300m');
    await needAdmission();
    await scene.settlesAt('300m');
    assert.deepEqual(await scene.disruption(), { replacements: 1, leastReady: 1 });
  });

  it('goes on once the pods lose the label that kept the webhook from them', async () => {
    const [scene] = await Promise.all([Scene.open(cluster), startUpdater(), needAdmission()]);
    const select = (objectSelector: object) =>
      cluster.api.patch('MutatingWebhookConfiguration', 'vpa-webhook-config', [
        { op: 'replace', path: '/webhooks/0/objectSelector', value: objectSelector },
      ]);
    const label = async (exempt: string | null) => {
      for (const { metadata } of await scene.ns.pods('web'))
        await scene.ns.patch('Pod', metadata.name, { metadata: { labels: { exempt } } });
    };
    await label('yes');
    await eventually(() => select({ matchExpressions: [{ key: 'exempt', operator: 'DoesNotExist' }] }));
    try {
      await scene.recommend();
      await scene.says('AdmissionUnavailable', /objectSelector/);
      await label(null);
      await scene.settlesAt('300m');
    } finally {
      await select({});
    }
  });

  it('pauses without Redis, says so, and goes on with an empty one', async () => {
    const [scene, updater] = await Promise.all([Scene.open(cluster), startUpdater(), needAdmission()]);
    await updater.waitForLine(/Connected to Redis/);
    await cluster.redis.stop();
    try {
      await scene.recommend();
      await scene.says('QueueUnavailable', /Redis at/);
      assert.equal(await scene.replacements(), 0);
      assert.equal((await updater.get('/health-check')).status, 200);
    } finally {
      await cluster.redis.start();
    }
    await scene.settlesAt('300m');
  });

  it('pauses while it may not watch a kind, says so, and goes on afterwards', async () => {
    let isRefusing = false;
    const relay = await startRelay(
      cluster,
      (call) => isRefusing && call.includes('poddisruptionbudgets') && 403,
    );
    const [scene] = await Promise.all([Scene.open(cluster), needAdmission()]);
    const updater = await cluster.start('updater', ['--updater-interval=1s'], { env: relay.env });
    try {
      isRefusing = true;
      relay.dropConnections();
      await eventually(async () =>
        /poddisruptionbudgets.*403/.test(await (await updater.get('/readyz')).text()),
      );
      await scene.recommend();
      await scene.says('WatchBroken', /poddisruptionbudgets.*403/);
      assert.equal(await scene.replacements(), 0);
      isRefusing = false;
      await scene.settlesAt('300m');
    } finally {
      await updater.stop();
      relay.close();
    }
  });

  it('loses one pod to a policy that refuses the size, and quotes it', async () => {
    const [scene] = await Promise.all([
      Scene.open(cluster, { workload: { replicas: 6 } }),
      startUpdater('--replacement-timeout=10s', '--failure-back-off=1s'),
      needAdmission(),
    ]);
    const rule = { operations: ['CREATE'], apiGroups: [''], resources: ['pods'] };
    await denyIn(cluster, scene.ns, rule, 'too large');
    const probe = `${await scene.ns.path('Pod')}?dryRun=All`;
    await eventually(() =>
      assert.rejects(scene.ns.connection.send('POST', probe, pod('probe')), /too large/),
    );
    await scene.recommend();
    await scene.says('ReplacementNotReady', /so no other goes before .* cannot create pods: .*too large/);
    assert.equal((await scene.ns.pods('web')).length, 5);
  });

  it('says so when a new pod stays Pending at the recommended size', async () => {
    await cluster.api.create(node('tight', pool('tight', '500m')));
    const [scene] = await Promise.all([
      Scene.open(cluster, { workload: { podSpec: on('tight') } }),
      startUpdater('--replacement-timeout=10s'),
      needAdmission(),
    ]);
    await scene.recommend({ cpu: '200m' });
    await scene.settlesAt('200m');
    await scene.ns.patch('Deployment', 'web', { spec: { replicas: 3 } });
    await scene.says('PendingAtTarget', /Pod web-.* is Pending for want of CPU or memory/);
    await scene.recommend({ cpu: '90m' });
    await scene.settlesAt('90m', 3);
  });

  it('ends its own restart, which is stuck on a new pod, once the target changes', async () => {
    const [scene] = await Promise.all([
      Scene.open(cluster, {
        workload: { replicas: 1 },
        vpa: { annotations: { 'snug.vpa/new-pod-first': 'true' } },
      }),
      startUpdater('--replacement-timeout=2s'),
      needAdmission(),
    ]);
    await strandIn(cluster, scene.ns, '300m');
    await scene.recommend();
    await scene.says('ReplacementNotReady');
    await eventually(async () => assert.deepEqual(await scene.cpus(), ['100m', '300m']));
    await scene.recommend({ cpu: '600m' });
    await scene.settlesAt('600m', 1);
    assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
  });

  it('wastes one eviction on a later webhook, remembers it across a kill, and then waits longer', async () => {
    const flags = ['--failure-back-off=1h'];
    const [scene, updater] = await Promise.all([
      Scene.open(cluster, { workload: { replicas: 4 } }),
      startUpdater(...flags),
      needAdmission(),
    ]);
    await resetContainerIn(cluster, scene.ns, 'app');
    await scene.recommend();
    await scene.says('PatchOverwritten', /container app in pod/);
    const backOff = async () =>
      JSON.parse((await scene.ns.get('VPA', 'web')).metadata.annotations['snug.vpa/back-off']);
    const first = await eventually(backOff);

    await updater.kill();
    for (const { metadata } of await scene.ns.pods('web'))
      await scene.ns.patch('Pod', metadata.name, { metadata: { annotations: null } });
    const successor = await startUpdater(...flags);
    await eventually(
      async () => (await successor.metric('snug_updater_vpas', { reason: 'PatchOverwritten' })) === 1,
    );
    assert.equal(await scene.replacements(), 1);

    await scene.annotate({ 'snug.vpa/back-off': JSON.stringify({ ...first, untilMs: Date.now() }) });
    const second = await eventually(async () => {
      const stored = await backOff();
      return stored.failures === 2 && stored;
    });
    assert.deepEqual(
      [first, second].map(({ sinceMs, untilMs }) => (untilMs - sinceMs) / 3_600_000),
      [1, 2],
    );
    assert.equal(await scene.replacements(), 2);
  });

  it('caps pending replacements across the cluster and across a kill, the most starved first', async () => {
    await needAdmission();
    // A pod of these workloads starts only when the test lifts its gate.
    const gated = { spec: { template: { spec: { schedulingGates: [{ name: 'example.com/hold' }] } } } };
    const options = { vpa: { target: { kind: 'ReplicaSet' } } };
    const scenes = await Promise.all(
      ['50m', '200m', '900m'].map(async (cpu) => {
        const scene = await Scene.open(cluster, { ...options, objects: [workload('ReplicaSet', 'web')] });
        await scene.ns.patch('ReplicaSet', 'web', gated);
        await scene.recommend({ cpu });
        return scene;
      }),
    );
    const [wasteful, short, starved] = scenes;
    const updater = await startUpdater('--max-pending-replacements=2');
    await wasteful.says('ClusterBusy');
    await eventually(async () => (await short.replacements()) + (await starved.replacements()) === 2);
    await updater.kill();
    const successor = await startUpdater('--max-pending-replacements=2');
    await eventually(
      async () => (await successor.metric('snug_updater_vpas', { reason: 'ClusterBusy' })) === 1,
    );
    assert.equal(await successor.metric('snug_updater_pending_replacements'), 2);
    assert.deepEqual(await Promise.all(scenes.map((scene) => scene.replacements())), [0, 1, 1]);

    for (const { ns } of scenes)
      await ns.patch('ReplicaSet', 'web', { spec: { template: { spec: { schedulingGates: null } } } });
    for (const { ns } of scenes) {
      for (const { metadata } of await ns.pods('web'))
        await ns.patch('Pod', metadata.name, { spec: { schedulingGates: null } }).catch(() => {});
    }
    await wasteful.settlesAt('50m');
  });

  it('says what it would do in a dry run, beside the leader, and touches nothing', async () => {
    const [scene] = await Promise.all([
      Scene.open(cluster),
      startUpdater('--dry-run', '--leader-elect'),
      needAdmission(),
    ]);
    await scene.recommend();
    await scene.says('DryRun', /would evict pod web-.*cpu 100m to 300m/);
    assert.equal(await scene.replacements(), 0);
    assert.ok(!(await cluster.api.list('Lease')).some(({ metadata }) => metadata.name === 'vpa-updater'));
  });

  it('lets one of two updaters act, and the other take over', async () => {
    const flags = [
      '--leader-elect',
      '--leader-elect-lease-duration=6s',
      '--leader-elect-renew-deadline=5s',
      '--leader-elect-retry-period=500ms',
    ];
    const [scene, leader] = await Promise.all([Scene.open(cluster), startUpdater(...flags), needAdmission()]);
    await leader.waitForLine(/Running/);
    const env = { REDIS_URL: `redis://127.0.0.1:${await freePort()}` };
    const useless = await cluster.start('updater', flags, { env, healthy: false });
    await eventually(async () =>
      assert.match(await (await useless.get('/readyz')).text(), /^[^\n]*Redis[^\n]*\n?$/),
    );
    await useless.stop();
    const standby = await startUpdater(...flags);
    await eventually(async () => assert.equal((await standby.get('/readyz')).status, 200));
    await scene.recommend();
    await scene.settlesAt('300m');
    assert.equal(await standby.metric('vpa_updater_evicted_pods_total'), 0);
    await leader.kill();
    await scene.recommend({ cpu: '400m' });
    await scene.settlesAt('400m');
    assert.deepEqual(await scene.disruption(), { replacements: 4, leastReady: 1 });
  });

  it('evicts no replacement when two updaters overlap without an election', async () => {
    const [scene] = await Promise.all([Scene.open(cluster), startUpdater(), startUpdater(), needAdmission()]);
    await scene.recommend();
    await scene.settlesAt('300m');
    assert.equal(await scene.replacements(), 2);
  });

  it('names an eviction that the API server refuses, and lets no corrupt VPA stop another', async () => {
    const [scene, updater] = await Promise.all([Scene.open(cluster), startUpdater(), needAdmission()]);
    const role = await cluster.api.get('ClusterRole', 'snug-updater');
    const setRules = (rules: object[]) => cluster.api.patch('ClusterRole', 'snug-updater', { rules });
    await setRules(role.rules.filter(({ resources }: any) => !resources.includes('pods/eviction')));
    try {
      await scene.ns.create(deployment('broken'));
      await scene.ns.readyPods('broken');
      await scene.ns.create(vpa('broken', { annotations: { 'snug.vpa/back-off': '{"v":1,"untilMs":[]}' } }));
      await scene.ns.recommend('broken', { target: { cpu: '-1e30' } });
      await scene.recommend();
      await scene.says('UpdateFailed', /cannot create resource "pods\/eviction"/);
      assert.ok(
        (await updater.metric('vpa_updater_failed_eviction_attempts_total', { reason: 'EvictionError' })) > 0,
      );
    } finally {
      await setRules(role.rules);
    }
    await scene.settlesAt('300m');
  });

  it('names an eviction that keeps failing, as behind a policy webhook that is down', async () => {
    const [scene, updater] = await Promise.all([Scene.open(cluster), startUpdater(), needAdmission()]);
    const webhook = {
      name: 'down.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: `https://127.0.0.1:${await freePort()}` },
      rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods/eviction'] }],
    };
    const kind = 'ValidatingWebhookConfiguration';
    await cluster.api.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind,
      metadata: { name: 'down' },
      webhooks: [webhook],
    });
    try {
      const probe = `${await scene.ns.path('Pod', 'none')}/eviction`;
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'none' } };
      await eventually(() =>
        assert.rejects(cluster.api.connection.send('POST', probe, eviction), /down\.example/),
      );
      await scene.recommend();
      await scene.says('UpdateFailed', /failed calling webhook "down\.example\.com"/);
      assert.ok((await updater.metric('snug_updater_calls_total', { kind: 'evict', outcome: 'failed' })) > 0);
    } finally {
      await cluster.api.delete(kind, 'down');
    }
    await scene.settlesAt('300m');
  });
});
