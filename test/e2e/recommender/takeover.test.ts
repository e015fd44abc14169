import assert from 'node:assert/strict';
import { formatTime } from '@snug/core/api';
import { amountOf, MIB } from '@snug/core/units';
import { concurrently, container, deployment, eventually, useCluster, vpa } from '../../support/index.ts';
import { startRelay } from './relay.ts';
import { addressedTo, BUSY_USAGE } from './status.ts';
import { KIND } from './upstream-checkpoint.ts';

const SHARDING = [
  '--sharding',
  ...['lease-duration=8s', 'renew-deadline=6s', 'retry-period=1s'].map((flag) => `--leader-elect-${flag}`),
];
const SAVE = /^PATCH .*checkpoints\//;

describe('one recommender after another', function () {
  this.timeout(150_000);
  const cluster = useCluster();
  const relays = [];
  after(() => relays.forEach((relay) => relay.close()));

  async function start(name, flags = [], screen?) {
    const relay = screen && (await startRelay(cluster, screen));
    if (relay) relays.push(relay);
    return cluster.start('recommender', [`--recommender-name=${name}`, ...flags], { env: relay?.env });
  }
  async function workloadOf(name, options = {}) {
    const ns = await cluster.namespace();
    await ns.create(
      deployment('web', { usage: BUSY_USAGE, replicas: 1, ...options }),
      vpa('web', addressedTo(name)),
    );
    const [pod] = await ns.readyPods('web', 1);
    return { ns, pod };
  }

  concurrently({
    async 'a kill between the two is counted and saved at once, also in a pod that was once resized'() {
      const size = { memory: '1000Mi' };
      const { ns, pod } = await workloadOf('gap', {
        requests: size,
        limits: size,
        annotations: { vpaInPlaceUpdated: 'true' },
      });
      const first = await start('gap');
      await eventually(() => ns.get(KIND, 'web-app'));
      await first.stop();
      const lastState = {
        terminated: { reason: 'OOMKilled', exitCode: 137, finishedAt: formatTime(Date.now()) },
      };
      const containerStatuses = [{ ...pod.status.containerStatuses[0], restartCount: 1, lastState }];
      await ns.patch('Pod', `${pod.metadata.name}/status`, { status: { containerStatuses } });
      await start('gap', ['--recommender-interval=1h']);
      await eventually(async () => {
        const { oom } = JSON.parse((await ns.get(KIND, 'web-app')).metadata.annotations['snug.vpa/state']);
        assert.deepEqual(
          oom.floors.map(({ bytes }) => bytes / 2 ** 20),
          [1200],
        );
      });
    },

    async 'two at once with other flags stop taking turns, and are told of by an event and the doctor'() {
      const { ns } = await workloadOf('twice');
      const both = await Promise.all([
        start('twice', ['--recommender-interval=200ms']),
        start('twice', ['--recommender-interval=200ms', '--recommendation-margin-fraction=0.6']),
      ]);
      await eventually(async () => (await ns.events('TargetsOverwritten')).length > 0);
      const passes = () =>
        both[1].metric('vpa_recommender_execution_latency_seconds_count', { step: 'total' });
      const passesBefore = await passes();
      await eventually(async () => (await passes()) > passesBefore + 10);
      for (const each of both) {
        const turns = await each.metric('snug_recommender_status_writes_total', { reason: 'Target' });
        assert.ok(turns <= 6, `It wrote its targets ${turns} times`);
      }
      await Promise.all(both.map((each) => each.stop()));
      const { findings } = JSON.parse((await cluster.snug(['doctor', '--json'])).stdout);
      assert.match(
        findings.find(({ check }) => check === 'rivals').message,
        RegExp(`overwrote the targets of ${ns.name}/web\\.`),
      );
    },

    async 'the last save is tried again when the API server is busy'() {
      const { ns } = await workloadOf('busy');
      let refusals = 0;
      const recommender = await start(
        'busy',
        ['--recommender-interval=200ms'],
        (call) => SAVE.test(call) && refusals-- > 0 && 429,
      );
      const savedAt = async () => (await ns.get(KIND, 'web-app')).metadata.resourceVersion;
      await eventually(savedAt);
      const passes = () =>
        recommender.metric('vpa_recommender_execution_latency_seconds_count', { step: 'total' });
      const passesBefore = await passes();
      await eventually(async () => (await passes()) > passesBefore + 10);
      refusals = 1;
      const before = await savedAt();
      await recommender.stop();
      assert.ok(refusals <= 0, 'no save was refused');
      assert.notEqual(await savedAt(), before);
    },

    async 'a replica that loses its shard in the middle of a save writes no more of it'() {
      const { ns, pod } = await workloadOf('slow', { containers: [container('app'), container('side')] });
      let lost;
      const lateSaves = [];
      const replica = await start('slow', SHARDING, async (call) => {
        if (lost && call.includes('/leases/')) return 503;
        if (lost && SAVE.test(call)) await lost.then(() => lateSaves.push(call));
        return undefined;
      });
      await eventually(() => ns.get(KIND, 'web-side'));
      // The Leases run out one by one.
      lost = replica.waitForLine(/"shards":\[\],"msg":"Lost shards"/);
      await ns.setUsage(pod.metadata.name, { memory: '900Mi' });
      await replica.waitForLine(/no longer holds its Lease/);
      assert.equal(lateSaves.length, 1);
    },

    async 'a renewal that is late, but within the Lease, loses no shard'() {
      let isRefusing = false;
      const flags = [
        '--sharding',
        ...['lease-duration=120s', 'renew-deadline=4s', 'retry-period=1s'].map(
          (flag) => `--leader-elect-${flag}`,
        ),
      ];
      const { ns, pod } = await workloadOf('late');
      // One a second, so that six outlast the deadline.
      let refusedReads = 0;
      const replica = await start('late', flags, (call) => {
        if (!isRefusing || !call.includes('-shard-')) return undefined;
        if (call.startsWith('GET') && call.includes('-shard-0')) refusedReads++;
        return 503;
      });
      await eventually(async () => (await replica.metric('snug_recommender_shards')) === 16);
      await eventually(() => ns.get(KIND, 'web-app'));
      isRefusing = true;
      await eventually(() => refusedReads > 6);
      await ns.setUsage(pod.metadata.name, { memory: '900Mi' });
      isRefusing = false;
      await eventually(async () => {
        const [{ target }] = (await ns.get('VPA', 'web')).status.recommendation.containerRecommendations;
        assert.ok(amountOf('memory', target.memory) > 900 * MIB);
      });
      assert.doesNotMatch(replica.output, /Lost shards/);
    },

    async 'a shard that cannot be taken is told of, and taken once it can be'() {
      let isRefusing = true;
      const replica = await start(
        'barred',
        SHARDING,
        (call) => isRefusing && call.endsWith('-shard-3') && 403,
      );
      const counts = () =>
        Promise.all(['shards', 'unowned_shards'].map((name) => replica.metric(`snug_recommender_${name}`)));
      await replica.waitForLine(/"shard":3.*Could not take a shard/);
      await eventually(async () => assert.deepEqual(await counts(), [15, 1]));
      isRefusing = false;
      await eventually(async () => assert.deepEqual(await counts(), [16, 0]));
    },

    async "a dead replica's shard is not forgotten after one lost race for it"() {
      const prefix = 'vpa-recommender-lease-race';
      const lease = (name, spec) => ({
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: {
          namespace: 'kube-system',
          name: `${prefix}-${name}`,
          labels: { 'snug.vpa/sharding-group': prefix },
        },
        spec,
      });
      await cluster.api.create(
        lease('member-idle', { leaseDurationSeconds: 3600 }),
        lease('shard-0', { holderIdentity: 'dead', leaseDurationSeconds: 1 }),
      );
      let claims = 0;
      await start('race', SHARDING, (call) => /^PUT .*-shard-0$/.test(call) && ++claims === 1 && 409);
      await eventually(async () =>
        assert.ok(!(await cluster.api.list('Lease')).some(({ spec }) => spec.holderIdentity === 'dead')),
      );
    },

    async "a dead replica's shards do not wait for its successor"() {
      const [survivor, victim] = await Promise.all([start('heir', SHARDING), start('heir', SHARDING)]);
      for (const replica of [survivor, victim])
        await eventually(async () => (await replica.metric('snug_recommender_shards')) === 8);
      await victim.kill();
      // A member that takes nothing, as one does until it has watched a whole Lease run out.
      const labels = { 'snug.vpa/sharding-group': 'vpa-recommender-lease-heir' };
      await cluster.api.create({
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: { namespace: 'kube-system', name: 'vpa-recommender-lease-heir-member-new', labels },
        spec: { leaseDurationSeconds: 3600 },
      });
      await eventually(async () => {
        const shards = (await cluster.api.list('Lease')).filter(({ metadata }) =>
          metadata.name.includes('-heir-shard-'),
        );
        const holders = shards.flatMap(({ spec }) => spec.holderIdentity || []);
        assert.deepEqual([holders.length, new Set(holders).size], [8, 1]);
      });
    },
  });
});
