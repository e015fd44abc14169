import assert from 'node:assert/strict';
import { concurrently, eventually, useCluster, type SnugProcess } from '../../support/index.ts';
import { startRelay } from '../recommender/relay.ts';
import { restartersOnFullNode, Scene } from './scene.ts';

const RESIZE = /^PATCH \S+\/resize$/;
const LOST_ANSWER = { onAnswer() {} };

describe('the updater, when a resize goes without its mark', function () {
  this.timeout(120_000);
  const cluster = useCluster({ kubelet: true });
  const faults = [];
  let relay;
  let updater: SnugProcess;

  async function startUpdater() {
    const flags = ['--feature-gates=InPlace=true', '--updater-interval=1h'];
    updater = await cluster.start('updater', flags, { env: relay.env });
  }

  before(async () => {
    relay = await startRelay(cluster, (call) => {
      const fault = faults.find(
        ({ path, kind, times }) => times > 0 && call.includes(path) && kind.test(call),
      );
      return fault && fault.times-- && fault.answer;
    });
    await startUpdater();
  });
  after(() => relay.close());

  function inject({ ns }, kind, answer, times = 1) {
    const fault = { path: `/namespaces/${ns.name}/`, kind, answer, times };
    faults.push(fault);
    return fault;
  }

  const runsAt = ({ ns }, cpu) =>
    eventually(async () => {
      const running = (await ns.pods('web')).map(({ status }) => status.containerStatuses?.[0].resources);
      assert.deepEqual([...new Set(running.map((each) => each?.requests.cpu))], [cpu]);
    });
  const asksFor = (scene, ...cpus) => eventually(async () => assert.deepEqual(await scene.cpus(), cpus));

  async function onFullNode(name) {
    const objects = await restartersOnFullNode(cluster, name);
    const scene = await Scene.open(cluster, { objects, vpa: { mode: 'InPlace' } });
    await Promise.all([scene.ns.readyPods('neighbour', 1), runsAt(scene, '100m')]);
    return scene;
  }

  async function defer(scene) {
    await scene.recommend({ cpu: '500m' });
    await asksFor(scene, '100m', '500m');
  }

  async function pauseAndSeeItTakenBack(scene) {
    await scene.annotate({ 'snug.vpa/paused': 'true' });
    await asksFor(scene, '100m', '100m');
  }

  async function resizedOnce() {
    const scene = await Scene.open(cluster, { workload: { replicas: 1 }, vpa: { mode: 'InPlace' } });
    await runsAt(scene, '100m');
    await scene.recommend({ cpu: '300m' });
    await scene.settlesAt('300m', 1);
    return scene;
  }

  async function resizeByHand({ ns }, cpu) {
    const [{ metadata }] = await ns.pods('web');
    await ns.patch('Pod', `${metadata.name}/resize`, [
      { op: 'add', path: '/spec/containers/0/resources/requests/cpu', value: cpu },
    ]);
  }

  concurrently({
    async 'takes back a resize whose answer was lost'() {
      const scene = await onFullNode('lost');
      inject(scene, RESIZE, LOST_ANSWER);
      await defer(scene);
      await pauseAndSeeItTakenBack(scene);
    },

    async 'tries again when it cannot read the pod'() {
      const scene = await onFullNode('unread');
      const outage = inject(scene, /^GET \S+\/pods\?.*fieldSelector/, 503, 2);
      inject(scene, RESIZE, LOST_ANSWER);
      await defer(scene);
      await pauseAndSeeItTakenBack(scene);
      assert.equal(outage.times, 0);
    },

    async 'goes on resizing a pod that cannot be marked'() {
      const scene = await resizedOnce();
      inject(scene, /^PATCH \S+\/pods\/[^/]+$/, 500, Infinity);
      inject(scene, RESIZE, LOST_ANSWER);
      await scene.recommend({ cpu: '200m' });
      await runsAt(scene, '200m');
      await scene.recommend({ cpu: '400m' });
      await runsAt(scene, '400m');
    },

    async 'returns to the size on record, and does not take its own resize for an undoing'() {
      const scene = await resizedOnce();
      inject(scene, RESIZE, LOST_ANSWER);
      await scene.recommend({ cpu: '200m' });
      await runsAt(scene, '200m');
      await scene.recommend({ cpu: '300m' });
      await runsAt(scene, '300m');
    },

    async "still takes a person's resize for one"() {
      const scene = await resizedOnce();
      await resizeByHand(scene, '200m');
      await scene.says('ResizeUndone');
      await scene.recommend({ cpu: '400m' });
      await runsAt(scene, '400m');
      assert.doesNotMatch(updater.output, new RegExp(`"${scene.ns.name}".*Marked a resize`));
    },

    async 'says that a withdrawal was refused'() {
      const scene = await onFullNode('refused');
      await defer(scene);
      await scene.says('ResizeDeferred');
      inject(scene, RESIZE, { kind: 'Status', code: 403, message: 'not today' });
      await scene.recommend({ cpu: '100m' });
      await scene.says('ResizeRefused', /could not be taken back.*not today/);
    },
  });

  it('takes back a resize of an updater that was killed before it could mark it', async () => {
    const scene = await onFullNode('killed');
    inject(scene, RESIZE, { onAnswer: () => updater.kill() });
    await defer(scene);
    await eventually(() => !updater.running);
    await startUpdater();
    await pauseAndSeeItTakenBack(scene);
  });
});
