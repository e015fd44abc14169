import assert from 'node:assert/strict';
import { concurrently, deployment, eventually, pod, useCluster, workload } from '../../support/index.ts';
import { CLUSTER_API_CRDS, DELETE_MARK, STARTING, StandInDeployment } from './cluster-api-stand-in.ts';
import { eventAbout, moreScans, nodeNames, QUICK_REMOVALS, REMOVAL_TAINT, taintKeys } from './fixtures.ts';

const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io';
const SIZED = { [`${CAPACITY}/cpu`]: '4', [`${CAPACITY}/memory`]: '16Gi' };

describe('snug nodes with Cluster API', function () {
  this.timeout(300_000);
  const cluster = useCluster({ nodes: [] });
  const standIns: StandInDeployment[] = [];

  before(async () => {
    await cluster.api.create(...CLUSTER_API_CRDS);
    for (const { spec } of CLUSTER_API_CRDS) await eventually(() => cluster.api.list(spec.names.kind));
  });
  afterEach(async function () {
    if (this.currentTest === this.currentTest?.parent?.tests.at(-1)) {
      await Promise.all(standIns.splice(0).map((standIn) => standIn.stop()));
    }
  });

  async function workers(name: string, options) {
    const ns = await cluster.namespace(name);
    const standIn = new StandInDeployment(ns, options);
    standIns.push(standIn);
    const web = (replicas: number, requests = {}) =>
      deployment('web', { replicas, requests, podSpec: { nodeSelector: { pool: name } } });
    return { ns, web, standIn: await standIn.start() };
  }

  function startFor(namespaces: string[], ...flags: string[]) {
    const discovery = namespaces.map(
      (name) => `--node-group-auto-discovery=clusterapi:namespace=${name},clusterName=test`,
    );
    return cluster.start('nodes', ['--cloud-provider=clusterapi', ...QUICK_REMOVALS, ...discovery, ...flags]);
  }

  const podsAre = (ns, bound: number, waiting: number) =>
    eventually(
      async () => {
        const pods = await ns.pods('web');
        const isWaiting = ({ status }) => status.conditions?.some(({ reason }) => reason === 'Unschedulable');
        assert.deepEqual(
          [pods.filter(({ spec }) => spec.nodeName).length, pods.filter(isWaiting).length],
          [bound, waiting],
        );
      },
      { intervalMs: 1000, timeoutMs: 90_000 },
    );

  describe('when pod slots run out', () => {
    it('counts daemon and static pods, and goes from one worker to four in one step', async () => {
      const { ns, web, standIn } = await workers('slots', { replicas: 1, min: 1, daemons: 2 });
      const podSpec = { nodeSelector: { pool: 'slots' }, tolerations: [STARTING] };
      await ns.create(
        ...['logs', 'network'].map((name) => workload('DaemonSet', name, { requests: {}, podSpec })),
      );
      await ns.create(web(322));
      await podsAre(ns, 107, 215);

      // Without the static pod, 215 pods would fit on two more workers.
      standIn.boots = 'hang';
      const first = await startFor(['slots']);
      await eventually(() => assert.deepEqual(standIn.sizes, [1, 4]));
      await moreScans(first);
      assert.deepEqual(standIn.sizes, [1, 4]);
      await first.stop();

      await ns.patch('MachineDeployment', 'workers', { spec: { replicas: 1 } });
      await ns.patch('Deployment', 'web', { spec: { replicas: 350 } });
      await podsAre(ns, 107, 243);
      standIn.boots = 'join';
      const second = await startFor(['slots'], '--scale-down-enabled=false');
      await podsAre(ns, 350, 0);
      await moreScans(second);
      assert.deepEqual(standIn.sizes, [1, 4, 1, 4]);
      await second.stop();
    });
  });

  describe('with several groups', () => {
    let scaler;
    before(async () => {
      const namespaces = [
        'refused',
        'zero',
        'failing',
        'shrinking',
        'marked',
        'interrupted',
        'paused',
        'halted',
        'chosen',
        'staggered',
        'late',
      ];
      scaler = await startFor(namespaces, '--provider-confirm-time=500ms', '--scale-down-delay-type-local');
    });

    /** Two workers, of which the older is busy. The second can be removed only once `allow` is called. */
    async function busyAndIdle(name: string) {
      const { ns, standIn } = await workers(name, { replicas: 2, min: 2 });
      await eventually(async () => (await nodeNames(cluster, `pool=${name}`)).length === 2);
      await ns.create(pod('busy', { requests: { cpu: '3' }, podSpec: { nodeName: `${name}-1` } }));
      const annotations = { 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size': '1' };
      return {
        ns,
        standIn,
        allow: () => ns.patch('MachineDeployment', 'workers', { metadata: { annotations } }),
      };
    }

    concurrently({
      async 'treats the replacement of a pod refused with OutOfpods as ordinary demand'() {
        // Between its steps, the pods would fit on fewer nodes.
        const annotations = { 'cluster.x-k8s.io/autoscaling-options-scaledownunneededtime': '1h' };
        const { ns, web, standIn } = await workers('refused', { replicas: 1, min: 1, slots: 3, annotations });
        await ns.readyPods('static-refused-1', 1);
        standIn.makesMirrorPods = false;
        await ns.create(web(3));
        await ns.readyPods('web', 3);
        // The scheduler gives away the slot of the static pod, whose mirror is late.
        await ns.patch('Deployment', 'web', { spec: { replicas: 5 } });
        const last = (await ns.readyPods('web', 5)).find(({ spec }) => spec.nodeName === 'refused-2');
        await standIn.addMirrorPod('refused-2');
        await ns.patch('Pod', `${last.metadata.name}/status`, {
          status: { phase: 'Failed', reason: 'OutOfpods' },
        });
        await eventually(async () =>
          (await ns.pods('web')).some(({ spec }) => spec.nodeName === 'refused-3'),
        );
        assert.deepEqual(standIn.sizes, [1, 2, 3]);
      },

      async "grows from zero by its infrastructure template's capacity"() {
        const { ns, web, standIn } = await workers('zero', { replicas: 0, min: 0 });
        const template = {
          kind: 'FakeMachineTemplate',
          metadata: { name: 'workers' },
          status: { capacity: { cpu: '4', memory: '16Gi' } },
        };
        await ns.create(web(2, { cpu: '3' }));
        await podsAre(ns, 0, 2);
        await scaler.waitForLine(/MachineDeployment\/zero\/workers cannot grow: annotate it with/);
        await ns.create({ apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2', ...template });
        await ns.readyPods('web');
        assert.deepEqual(standIn.sizes, [0, 2]);
      },

      async 'takes back a machine that fails, and backs off'() {
        const { ns, web, standIn } = await workers('failing', { replicas: 0, min: 0, annotations: SIZED });
        standIn.boots = 'fail';
        await ns.create(web(1, { cpu: '1' }));
        await eventAbout(
          ns,
          'web',
          'NotTriggerScaleUp',
          /failing\/workers: backing off for 5m: quota exceeded/,
        );
        await eventually(() => assert.deepEqual(standIn.sizes, [0, 1, 0]));
      },

      async 'takes none back where AWS would choose the machine'() {
        const { ns, web, standIn } = await workers('chosen', { replicas: 0, min: 0, annotations: SIZED });
        const template = { spec: { infrastructureRef: { kind: 'AWSMachinePool' } } };
        await ns.patch('MachineDeployment', 'workers', { spec: { template } });
        standIn.boots = 'fail';
        await ns.create(web(1, { cpu: '1' }));
        await eventAbout(ns, 'web', 'NotTriggerScaleUp', /chosen\/workers: backing off/);
        await moreScans(scaler);
        assert.deepEqual(standIn.sizes, [0, 1]);
      },

      async 'takes back a machine that fails after its group has backed off'() {
        const { ns, web, standIn } = await workers('staggered', { replicas: 0, min: 0 });
        standIn.boots = 'hang';
        await ns.create(web(2, { cpu: '3' }));
        // Only now can it grow, so that one scan sees both pods.
        await podsAre(ns, 0, 2);
        await ns.patch('MachineDeployment', 'workers', { metadata: { annotations: SIZED } });
        const fail = (name: string) =>
          eventually(() => ns.patch('Machine', name, { status: { failureMessage: 'quota exceeded' } }));
        await eventually(async () => (await ns.list('Machine')).length === 2);
        await fail('staggered-1');
        await eventually(() => assert.deepEqual(standIn.sizes, [0, 2, 1]));
        await moreScans(scaler);
        assert.deepEqual(standIn.sizes, [0, 2, 1], 'A machine that may still come was taken back');
        await fail('staggered-2');
        await eventually(() => assert.deepEqual(standIn.sizes, [0, 2, 1, 0]));
      },

      async 'takes back a late machine, and not one whose node it does not name'() {
        const annotations = { 'cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime': '3s' };
        const { ns, standIn } = await workers('late', { replicas: 1, min: 1, annotations });
        await ns.create(pod('busy', { requests: { cpu: '3' }, podSpec: { nodeSelector: { pool: 'late' } } }));
        await ns.readyPods('busy', 1);
        standIn.boots = 'hang';
        await ns.patch('Machine', 'late-1', { status: { nodeRef: null } });
        await ns.patch('MachineDeployment', 'workers', {
          metadata: { annotations: { 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size': '0' } },
          spec: { replicas: 2 },
        });
        await eventually(() => assert.deepEqual(standIn.sizes, [1, 2, 1]));
        await eventually(async () =>
          assert.deepEqual(
            (await ns.list('Machine')).map(({ metadata }) => metadata.name),
            ['late-1'],
          ),
        );
      },

      async 'leaves a paused group alone until it is resumed'() {
        const { ns, standIn, allow } = await busyAndIdle('paused');
        const setPaused = (value: string | null) =>
          ns.patch('MachineDeployment', 'workers', {
            metadata: { annotations: { 'cluster.x-k8s.io/paused': value } },
          });
        await setPaused('');
        await allow();
        await scaler.waitForLine(/paused\/workers is not scaled: it is annotated cluster.x-k8s.io\/paused/);
        await moreScans(scaler);
        assert.deepEqual(standIn.sizes, [2]);
        await setPaused(null);
        await eventually(() => assert.deepEqual(standIn.sizes, [2, 1]));
      },

      async 'ends a drain when its group is paused'() {
        const { ns, standIn, allow } = await busyAndIdle('halted');
        // Its finalizer keeps the drain waiting.
        const slow = pod('slow', { podSpec: { nodeName: 'halted-2', terminationGracePeriodSeconds: 600 } });
        slow.metadata.finalizers = ['example.test/slow'];
        slow.metadata.annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };
        await ns.create(slow);
        await allow();
        await eventually(async () => assert.ok((await ns.get('Pod', 'slow')).metadata.deletionTimestamp));
        await ns.patch('MachineDeployment', 'workers', {
          metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } },
        });
        await eventAbout(cluster.api, 'halted-2', 'ScaleDownFailed', /is no longer scaled/);
        await eventually(async () => assert.deepEqual(taintKeys(await ns.get('Node', 'halted-2')), []));
        assert.deepEqual(standIn.sizes, [2]);
      },

      async 'removes the idle machine, and not the oldest'() {
        const { standIn, allow } = await busyAndIdle('shrinking');
        await allow();
        await eventually(async () =>
          assert.deepEqual(await nodeNames(cluster, 'pool=shrinking'), ['shrinking-1']),
        );
        assert.deepEqual(standIn.sizes, [2, 1]);
      },

      async 'removes nothing while somebody else has marked a busy machine for deletion'() {
        const { ns, standIn, allow } = await busyAndIdle('marked');
        await ns.patch('Machine', 'marked-1', { metadata: { annotations: { [DELETE_MARK]: 'yes' } } });
        await allow();
        await eventAbout(
          cluster.api,
          'marked-2',
          'ScaleDownFailed',
          /Machine marked-1 is marked delete-machine/,
        );
        await eventually(async () => assert.deepEqual(taintKeys(await ns.get('Node', 'marked-2')), []));
        assert.deepEqual(standIn.sizes, [2]);
      },

      async 'undoes a removal that a crash cut off between the mark and the lower count'() {
        const { ns, standIn } = await busyAndIdle('interrupted');
        await eventually(async () => assert.deepEqual(taintKeys(await ns.get('Node', 'interrupted-2')), []));
        await ns.patch('Machine', 'interrupted-2', {
          metadata: { annotations: { [DELETE_MARK]: 'snug then' } },
        });
        const note = JSON.stringify({ v: 1, stage: 'asked', toSize: 1, atMs: Date.now() });
        await ns.patch('Node', 'interrupted-2', {
          metadata: { annotations: { 'snug.vpa/removal': note } },
          spec: { taints: [{ key: REMOVAL_TAINT, effect: 'NoSchedule' }] },
        });
        await eventually(async () => assert.deepEqual(taintKeys(await ns.get('Node', 'interrupted-2')), []));
        assert.equal((await ns.get('Machine', 'interrupted-2')).metadata.annotations, undefined);
        assert.deepEqual(standIn.sizes, [2]);
      },
    });
  });
});
