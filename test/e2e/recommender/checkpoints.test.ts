import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { DAY_MS } from '@snug/core/units';
import { concurrently, container, deployment, eventually, useCluster, vpa } from '../../support/index.ts';
import { startRelay } from './relay.ts';
import { addressedTo, BUSY, BUSY_USAGE, conditionBecomes, entries, IDLE, targetsBecome } from './status.ts';
import { FROM_UPSTREAM, KIND, upstreamCheckpoint } from './upstream-checkpoint.ts';

const BRIEF_HALF_LIVES = ['cpu', 'memory'].map((resource) => `--${resource}-histogram-decay-half-life=2s`);

describe('checkpoints', function () {
  this.timeout(180_000);
  const cluster = useCluster();
  const start = (name: string, ...flags: string[]) =>
    cluster.start('recommender', [`--recommender-name=${name}`, ...flags]);
  const relays = [];
  after(() => relays.forEach((relay) => relay.close()));
  const wipeStatus = (ns) => ns.patch('VPA', 'web/status', { status: null });
  const samplesIn = async (ns) => (await ns.get(KIND, 'web-app')).status.totalSamplesCount;

  describe('of one recommender', () => {
    before(() => start('default', '--recommender-interval=1h'));

    concurrently({
      async 'that are a week old keep their figures through the first quiet samples'() {
        const ns = await cluster.namespace();
        const daysAgo = (days) => formatTime(Math.round(Date.now() / DAY_MS - days) * DAY_MS);
        const old = upstreamCheckpoint('web', { firstSampleStart: daysAgo(9), lastSampleStart: daysAgo(7) });
        for (const key of ['cpuHistogram', 'memoryHistogram'])
          old.status[key].referenceTimestamp = daysAgo(7);
        await ns.create(old, deployment('web'));
        await ns.readyPods('web');
        await ns.create(vpa('web'));
        await conditionBecomes(ns, 'LowConfidence', 'HistoryInterrupted');
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        // `explain` sees the quiet samples only in a checkpoint, which a changed target has written soon.
        const containerPolicies = [{ containerName: 'app', minAllowed: { cpu: '600m' } }];
        await ns.patch('VPA', 'web', { spec: { resourcePolicy: { containerPolicies } } });
        await eventually(async () =>
          assert.match(
            (await cluster.snug(['explain', 'web', '-n', ns.name])).stdout,
            /the\s+history\s+was\s+interrupted/,
          ),
        );

        // A new peak is saved soon, and the checkpoint is a week old no more.
        await ns.setUsage((await ns.readyPods('web'))[0].metadata.name, { memory: '700Mi' });
        await eventually(async () => assert.ok((await samplesIn(ns)) > 2880));
        await ns.delete('VPA', 'web');
        await ns.create(vpa('web'));
        await conditionBecomes(ns, 'LowConfidence', 'HistoryInterrupted');
        const { status } = await ns.get('VPA', 'web');
        assert.equal(status.recommendation.containerRecommendations[0].target.cpu, FROM_UPSTREAM.cpu);
      },

      async 'keep the targets through an outage in which the pods were replaced'() {
        const ns = await cluster.namespace();
        const first = await start('outage', ...BRIEF_HALF_LIVES);
        await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web', addressedTo('outage')));
        await targetsBecome(ns, { app: BUSY });
        await first.stop();
        await ns.patch('Deployment', 'web', { spec: { template: { metadata: { annotations: null } } } });
        const { lastSampleStart } = (await ns.get(KIND, 'web-app')).status;
        await eventually(async () => {
          const pods = await ns.readyPods('web');
          return (
            !pods.some(({ metadata }) => metadata.annotations) &&
            Date.now() > Date.parse(lastSampleStart) + 3000
          );
        });
        await start('outage', ...BRIEF_HALF_LIVES);
        await conditionBecomes(ns, 'LowConfidence', 'HistoryInterrupted');
        await targetsBecome(ns, { app: BUSY });
      },

      async 'keep the targets for a workload that comes back from zero replicas'() {
        const ns = await cluster.namespace();
        await start('holiday', '--recommender-interval=1h', ...BRIEF_HALF_LIVES);
        await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web', addressedTo('holiday')));
        await targetsBecome(ns, { app: BUSY });
        await ns.readyPods('web');
        await ns.patch('Deployment', 'web', {
          spec: { replicas: 0, template: { metadata: { annotations: null } } },
        });
        await conditionBecomes(ns, 'NoPodsMatched', 'NoPodsMatched');
        const fadedAtMs = Date.now() + 3000;
        await eventually(() => Date.now() > fadedAtMs);
        await ns.patch('Deployment', 'web', { spec: { replicas: 2 } });
        await conditionBecomes(ns, 'LowConfidence', 'HistoryInterrupted');
        await targetsBecome(ns, { app: BUSY });
      },

      async 'that are missing let no seasoned target fall for a day, across a restart too'() {
        const ns = await cluster.namespace();
        await ns.create(deployment('web'), vpa('web', addressedTo('bereft')));
        await ns.recommend('web', { target: BUSY });
        await ns.patch('VPA', 'web/status', {
          status: { conditions: [{ type: 'LowConfidence', status: 'False' }] },
        });
        for (const updateMode of ['Initial', 'Off']) {
          // A changed spec is written at once.
          await ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode } } });
          const recommender = await start('bereft');
          await eventually(
            async () => (await recommender.metric('snug_recommender_status_writes_total')) > 0,
          );
          await conditionBecomes(ns, 'LowConfidence', 'HistoryInterrupted');
          await recommender.stop();
          await targetsBecome(ns, { app: BUSY });
        }
        await start('bereft', '--time-scale=14400');
        await targetsBecome(ns, { app: IDLE });
      },

      async 'keep a hold through a restart while the container is turned off'() {
        const ns = await cluster.namespace();
        await ns.create(
          deployment('web', { usage: { cpu: '1m', memory: '1Mi' } }),
          vpa('web', addressedTo('dormant')),
        );
        await ns.recommend('web', { target: BUSY });
        await ns.patch('VPA', 'web/status', {
          status: { conditions: [{ type: 'LowConfidence', status: 'False' }] },
        });
        const first = await start('dormant');
        await eventually(async () =>
          assert.ok((await ns.get(KIND, 'web-app')).metadata.annotations['snug.vpa/hold']),
        );
        const setMode = (mode) =>
          ns.patch('VPA', 'web', {
            spec: { resourcePolicy: { containerPolicies: [{ containerName: 'app', mode }] } },
          });
        await setMode('Off');
        await conditionBecomes(ns, 'RecommendationProvided', 'NothingControlled');
        await first.stop();
        const second = await start('dormant');
        await second.waitForLine(/Running/);
        await setMode('Auto');
        await targetsBecome(ns, { app: BUSY });
      },

      async "pass from an enrolled VPA to the user's own"() {
        const ns = await cluster.namespace();
        const enrolled = vpa('web-deployment', { mode: 'Off', target: { kind: 'Deployment', name: 'web' } });
        enrolled.metadata.labels = { 'snug.vpa/enrolled': 'true' };
        await ns.create(deployment('web', { replicas: 0 }), upstreamCheckpoint('web-deployment'), enrolled);
        await eventually(() =>
          ns.condition('web-deployment', 'RecommendationProvided').then(({ status }) => status === 'True'),
        );
        await ns.create(vpa('web'));
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        await eventually(async () => assert.equal(await samplesIn(ns), 2880));
      },

      async 'bring back a workload that is scaled to zero, with the peak of its first day'() {
        const ns = await cluster.namespace();
        const first = await start('restarted');
        await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web', addressedTo('restarted')));
        await targetsBecome(ns, { app: BUSY });
        await ns.patch('Deployment', 'web', { spec: { replicas: 0 } });
        await conditionBecomes(ns, 'NoPodsMatched', 'NoPodsMatched');
        assert.equal((await first.stop()).code, 0);
        await wipeStatus(ns);
        const second = await start('restarted');
        await targetsBecome(ns, { app: BUSY });
        await second.stop();
      },

      async 'hold a new peak without waiting for a clean stop, and keep their meaning under another time scale'() {
        const ns = await cluster.namespace();
        const scaled = await start('rescaled', '--time-scale=1440');
        await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web', addressedTo('rescaled')));
        await eventually(async () => assert.ok((await samplesIn(ns)) > 48));
        await scaled.kill();
        const { cpuHistogram, totalSamplesCount } = (await ns.get(KIND, 'web-app')).status;
        assert.ok(cpuHistogram.totalWeight <= 0.11 * totalSamplesCount, 'weights are at their face value');

        await wipeStatus(ns);
        const pods = await ns.readyPods('web');
        for (const { metadata } of pods) await ns.setUsage(metadata.name, { cpu: '1m', memory: '1Mi' });
        const unscaled = await start('rescaled', '--recommender-interval=200ms');
        await targetsBecome(ns, { app: BUSY });
        for (const { metadata } of pods) await ns.setUsage(metadata.name, { cpu: '2', memory: '1Gi' });
        await targetsBecome(ns, { app: { cpu: '2406m', memory: '1238659775' } });
        await unscaled.stop();
      },

      async "of upstream are read, and written back in upstream's form"() {
        const ns = await cluster.namespace();
        await ns.create(
          upstreamCheckpoint('web'),
          deployment('web', { usage: { cpu: '500m', memory: '512Mi' } }),
          vpa('web'),
        );
        const { app } = await targetsBecome(ns, { app: FROM_UPSTREAM });
        assert.equal(app.upperBound.cpu, '880m');
        await conditionBecomes(ns, 'LowConfidence', 'EnoughHistory');
        await ns.setUsage((await ns.readyPods('web'))[0].metadata.name, { memory: '1Gi' });
        const { metadata, status } = await eventually(async () => {
          const checkpoint = await ns.get(KIND, 'web-app');
          assert.deepEqual(Object.keys(checkpoint.status.memoryHistogram.bucketWeights), ['26', '37']);
          return checkpoint;
        });
        assert.deepEqual(
          [status.version, status.cpuHistogram.bucketWeights, metadata.annotations.backup],
          ['v3', { 25: 10000 }, 'daily'],
        );
      },

      async 'that are restored late are not overwritten unread'() {
        const ns = await cluster.namespace();
        await ns.create(deployment('web'), vpa('web'));
        await targetsBecome(ns, { app: IDLE });
        await eventually(() => ns.get(KIND, 'web-app'));
        await ns.patch(KIND, 'web-app', [
          { op: 'add', path: '/status', value: upstreamCheckpoint('web').status },
        ]);
        await targetsBecome(ns, { app: FROM_UPSTREAM });
      },

      async 'come back with a VPA that is deleted and applied again'() {
        const ns = await cluster.namespace();
        await ns.create(upstreamCheckpoint('web'), deployment('web', { replicas: 0 }), vpa('web'));
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        await ns.delete('VPA', 'web');
        await ns.create(vpa('web'));
        await targetsBecome(ns, { app: FROM_UPSTREAM });
      },

      async 'that are deleted are written again, even for a workload without pods'() {
        const ns = await cluster.namespace();
        const hurried = await start('hurried', '--time-scale=1440');
        await ns.create(
          upstreamCheckpoint('web'),
          deployment('web', { replicas: 0 }),
          vpa('web', addressedTo('hurried')),
        );
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        await ns.delete(KIND, 'web-app');
        await eventually(async () => assert.equal(await samplesIn(ns), 2880));
        await hurried.stop();
      },

      async 'that are set back or damaged are written again, even for a workload without pods'() {
        const ns = await cluster.namespace();
        const hurried = await start('mending', '--time-scale=1440');
        await ns.create(
          upstreamCheckpoint('web'),
          deployment('web', { replicas: 0 }),
          vpa('web', addressedTo('mending')),
        );
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        for (const status of [{ totalSamplesCount: 10 }, { totalSamplesCount: 10, version: 'v0' }, null]) {
          await ns.patch(KIND, 'web-app', { metadata: { annotations: null }, status });
          await eventually(async () => assert.equal(await samplesIn(ns), 2880));
        }
        await hurried.stop();
      },

      async 'of the old target take its status with them, if the VPA was redirected while no recommender ran'() {
        const ns = await cluster.namespace();
        const first = await start('absent');
        await ns.create(
          deployment('web', { usage: BUSY_USAGE }),
          deployment('idle', { replicas: 0 }),
          vpa('web', addressedTo('absent')),
        );
        await targetsBecome(ns, { app: BUSY });
        await first.stop();
        await ns.patch('VPA', 'web', { spec: { targetRef: { name: 'idle' } } });
        const second = await start('absent');
        await targetsBecome(ns, {});
        await second.stop();
      },

      async 'that are refused hold up no other container, and are told of'() {
        const ns = await cluster.namespace();
        const relay = await startRelay(cluster, (call) => /^PATCH .*checkpoints\/web-app/.test(call) && 422);
        relays.push(relay);
        const flags = ['--recommender-name=refused', '--time-scale=1440'];
        const refused = await cluster.start('recommender', flags, { env: relay.env });
        await ns.create(
          upstreamCheckpoint('web'),
          deployment('web', { containers: [container('app'), container('side')] }),
          vpa('web', addressedTo('refused')),
        );
        await eventually(() => ns.get(KIND, 'web-side'));
        await eventually(async () =>
          assert.match((await ns.events('CheckpointRefused'))[0].message, /container app: .*422/),
        );
        await eventually(async () => (await refused.metric('snug_recommender_failed_writes_total')) > 0);
        assert.equal(await refused.metric('snug_recommender_unsaved_vpas'), 1);
        await refused.stop();
      },

      async 'go on for a renamed container while a pod still runs it'() {
        const ns = await cluster.namespace();
        const hurried = await start('renaming', '--time-scale=1440');
        await ns.create(deployment('web'), vpa('web', addressedTo('renaming')));
        await eventually(() => ns.get(KIND, 'web-app'));
        await ns.patch('Deployment', 'web', {
          spec: { paused: true, template: { spec: { containers: [container('main')] } } },
        });
        const before = await samplesIn(ns);
        await eventually(async () => (await samplesIn(ns)) > before + 500);
        await hurried.stop();
      },

      async 'that are deleted after their VPA let it start afresh'() {
        const ns = await cluster.namespace();
        const forgetful = await start('forgetful');
        const own = vpa('web', addressedTo('forgetful'));
        await ns.create(upstreamCheckpoint('web'), deployment('web', { replicas: 0 }), own);
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        await ns.delete('VPA', 'web');
        await eventually(async () =>
          assert.ok(!(await forgetful.metric('vpa_recommender_vpa_objects_count'))),
        );
        await ns.delete(KIND, 'web-app');
        await ns.create(own);
        await ns.patch('Deployment', 'web', { spec: { replicas: 1 } });
        await targetsBecome(ns, { app: IDLE });
        await forgetful.stop();
      },

      async 'tell of a new strategy without waiting for their turn'() {
        const ns = await cluster.namespace();
        await ns.create(upstreamCheckpoint('web'), deployment('web', { replicas: 0 }), vpa('web'));
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        await ns.patch('VPA', 'web', { metadata: { annotations: { 'snug.vpa/strategy': 'adaptive' } } });
        await eventually(async () =>
          assert.match((await ns.get(KIND, 'web-app')).metadata.annotations['snug.vpa/state'], /"adaptive"/),
        );
      },

      async "keep a strategy's state through a slip in its name, and a restart"() {
        const ns = await cluster.namespace();
        const strategy = (name) => ({ annotations: { 'snug.vpa/strategy': name } });
        const saved = async () =>
          JSON.parse((await ns.get(KIND, 'web-app')).metadata.annotations['snug.vpa/state']).strategy?.name;
        await ns.create(deployment('web'), vpa('web', { ...addressedTo('slip'), ...strategy('adaptive') }));
        for (const slip of ['adaptve', 'adaptiv']) {
          const recommender = await start('slip', '--time-scale=1440');
          const before = await eventually(() => samplesIn(ns));
          await ns.patch('VPA', 'web', { metadata: strategy(slip) });
          await eventually(async () =>
            assert.match((await ns.condition('web', 'ConfigIgnored')).message, new RegExp(`"${slip}"`)),
          );
          await eventually(async () => (await samplesIn(ns)) > before);
          await recommender.stop();
          assert.equal(await saved(), 'adaptive');
        }
      },

      async 'that are corrupt affect only themselves, and so does a corrupt VPA'() {
        const ns = await cluster.namespace();
        const containerPolicies = [
          { maxAllowed: { cpu: '-1', memory: '1e999999' }, controlledResources: [''] },
          {},
        ];
        await ns.create(
          upstreamCheckpoint('bad', { cpuHistogram: { bucketWeights: { 999: 'many' } } }),
          upstreamCheckpoint('web'),
          deployment('web'),
          vpa('nameless', { target: { kind: '', name: '' }, containerPolicies }),
          vpa('bad', { target: { name: 'web' } }),
          vpa('web'),
        );
        await targetsBecome(ns, { app: FROM_UPSTREAM });
        await targetsBecome(ns, { app: IDLE }, 'bad');
        await conditionBecomes(ns, 'ConfigUnsupported', 'TargetNotFound', 'nameless');
        await eventually(async () =>
          assert.match((await ns.events('CheckpointUnreadable'))[0].message, /bad-app.*999/),
        );
      },

      async 'get names of their own when the usual ones collide or are too long'() {
        const ns = await cluster.namespace();
        const long = 'v'.repeat(253);
        await ns.create(
          deployment('a-b', { containers: [container('c')] }),
          deployment('a', { containers: [container('b-c')] }),
          vpa('a-b'),
          vpa('a'),
          vpa(long, { target: { name: 'a' } }),
        );
        await eventually(async () => {
          const owners = (await ns.list(KIND)).map(
            ({ spec }) => `${spec.vpaObjectName} ${spec.containerName}`,
          );
          assert.deepEqual(new Set(owners), new Set(['a b-c', 'a-b c', `${long} b-c`]));
        });
      },

      async 'a status without one stands until there is evidence'() {
        const ns = await cluster.namespace();
        await ns.create(deployment('web', { replicas: 0 }), vpa('web', addressedTo('upstream')));
        await ns.recommend('web', { target: FROM_UPSTREAM });
        await ns.patch('VPA', 'web', { spec: { recommenders: null } });
        await conditionBecomes(ns, 'NoPodsMatched', 'NoPodsMatched');
        assert.deepEqual((await entries(ns)).app.target, FROM_UPSTREAM);
      },
    });
  });

  it('are deleted once their VPA has gone or their container has long left it, and not otherwise', async () => {
    const ns = await cluster.namespace();
    const old = {
      firstSampleStart: formatTime(Date.now() - 20 * DAY_MS),
      lastSampleStart: formatTime(Date.now() - 10 * DAY_MS),
    };
    const renamed = {
      ...upstreamCheckpoint('web', old),
      metadata: { name: 'web-old' },
      spec: { vpaObjectName: 'web', containerName: 'old' },
    };
    await ns.create(
      upstreamCheckpoint('gone'),
      upstreamCheckpoint('other'),
      upstreamCheckpoint('web', old),
      renamed,
    );
    await ns.create(deployment('web'), vpa('web', addressedTo('tidy')), vpa('other', addressedTo('absent')));
    const tidy = await start('tidy', '--checkpoints-gc-interval=1s', `--vpa-object-namespace=${ns.name}`);
    await eventually(async () =>
      assert.deepEqual(
        (await ns.list(KIND)).map(({ metadata }) => metadata.name),
        ['other-app', 'web-app'],
      ),
    );
    await tidy.stop();
  });

  it('hand namespaces over among three sharded recommenders, which never share one', async () => {
    const timing = ['lease-duration=10s', 'renew-deadline=8s', 'retry-period=1s'].map(
      (flag) => `--leader-elect-${flag}`,
    );
    const startShard = async () => {
      // What it tries to write while it is cut off from its Leases.
      const cutOff = { isOn: false, writes: [] };
      const relay = await startRelay(cluster, (call) => {
        if (cutOff.isOn && /^(?!GET).*verticalpodautoscaler/.test(call)) cutOff.writes.push(call);
        return cutOff.isOn && call.includes('/leases') && 503;
      });
      relays.push(relay);
      const flags = ['--recommender-name=sharded', '--sharding', '--leader-elect', ...timing];
      return Object.assign(await cluster.start('recommender', flags, { env: relay.env }), { cutOff });
    };
    const namespaces = await Promise.all(
      Array.from({ length: 9 }, (_, index) => cluster.namespace(`team-${index}`)),
    );
    for (const ns of namespaces)
      await ns.create(
        deployment('web', { usage: BUSY_USAGE, replicas: 1 }),
        vpa('web', addressedTo('sharded')),
      );

    const served = (process) => process.metric('vpa_recommender_vpa_objects_count');
    const shares = (processes) =>
      Promise.all(processes.map((process) => process.metric('snug_recommender_shards')));
    const settle = (processes, expected) =>
      eventually(async () => {
        assert.deepEqual(
          (await shares(processes)).sort((a, b) => a - b),
          expected,
        );
        assert.equal(
          (await Promise.all(processes.map(served))).reduce((sum, count) => sum + count),
          namespaces.length,
        );
      });

    const repairs = async (processes) => {
      const counts = processes.map((process) =>
        process.metric('snug_recommender_status_writes_total', { reason: 'Generation' }),
      );
      return (await Promise.all(counts)).reduce((sum, count) => sum + count);
    };
    const wipeAll = async (processes) => {
      const before = await repairs(processes);
      for (const ns of namespaces) await wipeStatus(ns);
      for (const ns of namespaces) await targetsBecome(ns, { app: BUSY });
      await eventually(async () => assert.equal((await repairs(processes)) - before, namespaces.length));
    };

    const first = await startShard();
    for (const ns of namespaces) await targetsBecome(ns, { app: BUSY });
    // From here on, only a checkpoint can tell what the pods used.
    for (const ns of namespaces) await ns.patch('Deployment', 'web', { spec: { replicas: 0 } });
    const all = [first, ...(await Promise.all([startShard(), startShard()]))];
    await settle(all, [5, 5, 6]);
    for (const ns of namespaces) await eventually(() => ns.get(KIND, 'web-app'));

    await wipeAll(all);
    const counts = await Promise.all(all.map(served));
    const victim = all[counts.indexOf(Math.max(...counts))];
    const survivors = all.filter((process) => process !== victim);
    const repairsBefore = await repairs([victim]);
    victim.signal('SIGSTOP');
    await settle(survivors, [8, 8]);
    await wipeAll(survivors);

    // No Lease tells it of its loss. It sees wiped statuses, and must not even try to write one.
    victim.cutOff.isOn = true;
    victim.signal('SIGCONT');
    await victim.waitForLine(/Lost shards/);
    await wipeAll(survivors);
    assert.deepEqual(victim.cutOff.writes, []);
    victim.cutOff.isOn = false;
    await settle(all, [5, 5, 6]);
    assert.equal(await repairs([victim]), repairsBefore);
    await victim.kill();
    const shardLeases = async () =>
      (await cluster.api.list('Lease')).filter(({ metadata }) => /sharded.*-shard-/.test(metadata.name));
    const atDeath = await shardLeases();
    await settle(survivors, [8, 8]);
    const silencesMs = (await shardLeases()).flatMap(({ spec }, index) => {
      const before = atDeath[index].spec;
      return spec.holderIdentity === before.holderIdentity
        ? []
        : Date.parse(spec.acquireTime) - Date.parse(before.renewTime);
    });
    // Each is taken when its Lease has run out: not before, and without waiting out a second one.
    assert.ok(
      silencesMs.length >= 5 && silencesMs.every((ms) => ms >= 10_000 && ms < 20_000),
      String(silencesMs),
    );
    assert.equal((await survivors[0].stop()).code, 0);
    await settle([survivors[1]], [16]);
    await survivors[1].stop();
  });
});
