import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { writeRecord } from '@snug/core/node-groups';
import {
  Api,
  concurrently,
  controllerReferences,
  deployment,
  eventually,
  looseCrd,
  pod,
  useCluster,
  vpa,
  workload,
} from '../../support/index.ts';
import { startRelay } from '../recommender/relay.ts';
import { eventAbout, kwokMaps, moreScans, nodeNames, poolNode } from './fixtures.ts';
import { QUICK_REMOVALS, REMOVAL_TAINT, taintKeys } from './fixtures.ts';

const POOLS = [
  'kruise',
  'namesake',
  'volcano',
  'failed',
  'movable',
  'resized',
  'pinned',
  'budgeted',
  'shared',
  'crashed',
  'rollout',
  'orphaned',
  'gaps',
  'agents',
  'raised',
  'unread',
  'lingering',
];

describe('snug nodes removes unneeded nodes', function () {
  this.timeout(180_000);
  const cluster = useCluster({ nodes: [] });
  const templates = (min: number) => stringify(POOLS.map((pool) => poolNode(pool, pool, { min })));
  const { maps, env } = kwokMaps('pools', templates(1));
  const start = (...flags: string[]) =>
    cluster.start(
      'nodes',
      ['--cloud-provider=kwok', ...QUICK_REMOVALS, '--max-drain-parallelism=3', ...flags],
      { env },
    );
  let scaler;

  before(async () => {
    const customKinds = [
      looseCrd('apps.kruise.io', 'v1alpha1', 'DaemonSet'),
      looseCrd('batch.volcano.sh', 'v1alpha1', 'Job'),
    ];
    await cluster.api.create(...maps, ...customKinds);
    scaler = await start();
  });

  /** A group at its minimum of one node, `<pool>-idle`. `addBusyNode` then makes that node a candidate. */
  async function groupOfOne(pool: string) {
    const ns = await cluster.namespace(pool);
    await ns.create(poolNode(`${pool}-idle`, pool));
    const addBusyNode = () =>
      ns.create(
        pod('busy', { requests: { cpu: '3' }, podSpec: { nodeName: `${pool}-busy` } }),
        poolNode(`${pool}-busy`, pool),
      );
    const addPodOf = async (apiVersion: string, kind: string, name: string) => {
      const owner = await eventually(() => ns.create({ apiVersion, kind, metadata: { name } }));
      const owned = pod(name, { podSpec: { nodeName: `${pool}-idle` } });
      await ns.create({
        ...owned,
        metadata: { ...owned.metadata, ownerReferences: controllerReferences(owner) },
      });
      await ns.readyPods(name, 1);
    };
    const addWeb = async () => {
      await ns.create(deployment('web', { podSpec: { nodeSelector: { pool } } }));
      return ns.readyPods('web');
    };
    const idleNodeGoes = () =>
      eventually(async () => assert.deepEqual(await nodeNames(cluster, `pool=${pool}`), [`${pool}-busy`]));
    return { ns, addBusyNode, addPodOf, addWeb, idleNodeGoes };
  }

  const uids = (pods: any[]) => new Set(pods.map(({ metadata }) => metadata.uid));

  concurrently({
    async "counts a node with only another API group's DaemonSet pod as empty"() {
      const { ns, addPodOf, addBusyNode, idleNodeGoes } = await groupOfOne('kruise');
      await addPodOf('apps.kruise.io/v1alpha1', 'DaemonSet', 'example-advanced-daemonset');
      await addBusyNode();
      await idleNodeGoes();
      await eventAbout(cluster.api, 'kruise-idle', 'ScaleDown', /it runs nothing but daemons/);
      assert.deepEqual(await ns.events('ScaleDown'), []);
    },

    async 'is not misled by an apps/v1 DaemonSet of the same name, whose VPA does not claim the pod'() {
      const { ns, addPodOf, addBusyNode, idleNodeGoes } = await groupOfOne('namesake');
      await addPodOf('apps.kruise.io/v1alpha1', 'DaemonSet', 'agent');
      const namesake = workload('DaemonSet', 'agent', { podSpec: { nodeSelector: { pool: 'none' } } });
      await ns.create(namesake, vpa('agent', { target: { kind: 'DaemonSet' } }));
      await ns.recommend('agent', { target: { cpu: '300m' } });
      const { stdout } = await cluster.snug(['explain', 'agent', '--namespace=namesake', '--json']);
      assert.deepEqual(JSON.parse(stdout).pods, []);
      await addBusyNode();
      await idleNodeGoes();
    },

    async 'keeps the last pod that serves in a stuck rollout'() {
      const { ns, addBusyNode } = await groupOfOne('rollout');
      const spec = { strategy: { rollingUpdate: { maxUnavailable: 1, maxSurge: 1 } } };
      await ns.create(deployment('web', { podSpec: { nodeSelector: { pool: 'rollout' } }, spec }));
      await ns.readyPods('web');
      await ns.patch('Deployment', 'web', {
        spec: { template: { spec: { nodeSelector: { pool: 'none' } } } },
      });
      await eventually(async () => (await ns.get('Deployment', 'web')).status.readyReplicas === 1);
      await addBusyNode();
      await eventAbout(
        cluster.api,
        'rollout-idle',
        'NodeBlockedByPod',
        /1 of its workload's 2 pods are already down/,
      );
    },

    async "counts on a pod's template once its VPA is gone"() {
      const { ns, addBusyNode } = await groupOfOne('orphaned');
      await ns.create(
        deployment('web', {
          replicas: 1,
          requests: { cpu: '1500m' },
          podSpec: { nodeSelector: { pool: 'orphaned' } },
        }),
      );
      const [{ metadata }] = await ns.readyPods('web', 1);
      const small = [{ op: 'replace', path: '/spec/containers/0/resources/requests/cpu', value: '100m' }];
      await eventually(async () => {
        const containerStatuses = [
          { ...(await ns.get('Pod', metadata.name)).status.containerStatuses[0], resources: {} },
        ];
        await ns.patch('Pod', `${metadata.name}/status`, { status: { containerStatuses } });
        await ns.patch('Pod', `${metadata.name}/resize`, small);
      });
      await ns.patch('Pod', metadata.name, {
        metadata: { annotations: { vpaUpdates: 'Pod resources updated by web' } },
      });
      await addBusyNode();
      await eventAbout(cluster.api, 'orphaned-idle', 'NodeNeeded', /nowhere else to go/);
    },

    async 'moves two pods into the only gaps that hold them'() {
      const { ns } = await groupOfOne('gaps');
      const podSpec = { nodeSelector: { pool: 'gaps' } };
      for (const [name, cpu] of [
        ['small', '500m'],
        ['large', '1400m'],
      ]) {
        await ns.create(deployment(name, { replicas: 1, requests: { cpu }, podSpec }));
        await ns.readyPods(name, 1);
      }
      for (const [name, cpu] of [
        ['gaps-a', '3500m'],
        ['gaps-b', '2500m'],
      ])
        await ns.create(
          pod(name, { requests: { cpu }, podSpec: { nodeName: name } }),
          poolNode(name, 'gaps'),
        );
      await eventually(async () =>
        assert.deepEqual(await nodeNames(cluster, 'pool=gaps'), ['gaps-a', 'gaps-b']),
      );
      const homeOf = async (name) => (await ns.readyPods(name, 1))[0].spec.nodeName;
      assert.deepEqual([await homeOf('small'), await homeOf('large')], ['gaps-a', 'gaps-b']);
    },

    async "takes another API group's Job for a custom controller, and not for a missing one"() {
      const ns = await cluster.namespace('volcano');
      const job = { apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', metadata: { name: 'training' } };
      const owned = pod('training', { podSpec: { nodeName: 'volcano-idle' } });
      owned.metadata.ownerReferences = controllerReferences(await eventually(() => ns.create(job)));
      await ns.create(owned);
      // kwok completes a Job's pod as soon as it has started it, and starts none that has an address.
      await ns.patch('Pod', 'training/status', { status: { podIP: '127.0.0.1' } });
      await ns.create(pod('busy', { requests: { cpu: '3' }, podSpec: { nodeName: 'volcano-busy' } }));
      await ns.create(poolNode('volcano-busy', 'volcano'), poolNode('volcano-idle', 'volcano'));
      const why =
        /pod volcano\/training: it has a custom controller, batch.volcano.sh\/v1alpha1 Job training/;
      await eventAbout(cluster.api, 'volcano-idle', 'NodeBlockedByPod', why);
      await moreScans(scaler);
      assert.equal((await nodeNames(cluster, 'pool=volcano')).length, 2);
    },

    async 'does not take a removed node that a finalizer holds for one on order'() {
      const ns = await cluster.namespace('lingering');
      const removed = poolNode('lingering-removed', 'lingering');
      removed.metadata.finalizers = ['example.com/slow'];
      removed.metadata.annotations['snug.vpa/removal'] = writeRecord({
        stage: 'accepted',
        toSize: 0,
        atMs: Date.now(),
      });
      removed.spec.taints = [{ key: REMOVAL_TAINT, effect: 'NoSchedule' }];
      await ns.create(removed);
      await cluster.api.delete('Node', 'lingering-removed');
      await ns.create(pod('new', { podSpec: { nodeSelector: { pool: 'lingering' } } }));
      await ns.readyPods('new', 1);
    },

    async 'is not held up by a pod that the kubelet refused'() {
      const { ns, addBusyNode, idleNodeGoes } = await groupOfOne('failed');
      await ns.create(pod('refused', { requests: { cpu: '3' }, podSpec: { nodeName: 'failed-idle' } }));
      await ns.readyPods('refused', 1);
      await ns.patch('Pod', 'refused/status', { status: { phase: 'Failed', reason: 'OutOfpods' } });
      await addBusyNode();
      await idleNodeGoes();
    },

    async 'evicts every pod before it removes the node'() {
      const { ns, addWeb, addBusyNode, idleNodeGoes } = await groupOfOne('movable');
      const before = await addWeb();
      await addBusyNode();
      await idleNodeGoes();
      const after = await ns.readyPods('web');
      assert.deepEqual(
        after.map(({ spec }) => spec.nodeName),
        ['movable-busy', 'movable-busy'],
      );
      for (const { metadata } of before) await eventAbout(ns, metadata.name, 'ScaleDown', /Evicted/);
    },

    async 'evicts each daemon once, though it tolerates the taint and comes back'() {
      const { ns, addWeb, addBusyNode, idleNodeGoes } = await groupOfOne('agents');
      const podSpec = { nodeSelector: { pool: 'agents' }, tolerations: [{ operator: 'Exists' }] };
      const agents = ['network', 'proxy', 'logs'];
      await ns.create(
        ...agents.map((name) => workload('DaemonSet', name, { requests: { cpu: '10m' }, podSpec })),
      );
      const daemons = await Promise.all(agents.map((name) => ns.readyPods(name, 1)));
      const before = [...daemons.flat(), ...(await addWeb())].map(({ metadata }) => metadata.name);
      await addBusyNode();
      await idleNodeGoes();
      await eventually(async () => {
        const evicted = (await ns.events('ScaleDown')).map(({ involvedObject }) => involvedObject.name);
        assert.deepEqual(new Set(evicted), new Set(before));
      });
    },

    async 'keeps a node whose pods would come back too large for the others'() {
      const { ns, addWeb, addBusyNode } = await groupOfOne('resized');
      await addWeb();
      await ns.create(vpa('web', { mode: 'Initial' }));
      await ns.recommend('web', { target: { cpu: '1500m' } });
      await addBusyNode();
      await eventAbout(
        cluster.api,
        'resized-idle',
        'NodeNeeded',
        /has nowhere else to go: .*too little free cpu/,
      );
    },

    async "keeps a node that a pod's template names"() {
      const { ns, addBusyNode } = await groupOfOne('pinned');
      await ns.create(deployment('web', { podSpec: { nodeName: 'pinned-idle' } }));
      await ns.readyPods('web');
      await addBusyNode();
      await eventAbout(cluster.api, 'pinned-idle', 'NodeNeeded', /has nowhere else to go/);
    },

    async 'names a disruption budget that allows no eviction, and goes on once it does'() {
      const { ns, addWeb, addBusyNode, idleNodeGoes } = await groupOfOne('budgeted');
      const before = await addWeb();
      const spec = { minAvailable: 2, selector: { matchLabels: { app: 'web' } } };
      await ns.create({
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name: 'web' },
        spec,
      });
      await addBusyNode();
      await eventAbout(
        cluster.api,
        'budgeted-idle',
        'NodeBlockedByPod',
        /disruption budget web allows no more/,
      );
      assert.deepEqual(uids(await ns.pods('web')), uids(before));
      await ns.patch('PodDisruptionBudget', 'web', { spec: { minAvailable: 1 } });
      await idleNodeGoes();
    },
  });

  describe('one case at a time', () => {
    const isDraining = (name: string) =>
      eventually(async () => taintKeys(await cluster.api.get('Node', name)).includes(REMOVAL_TAINT));

    const edit = (name: string, data: object) =>
      new Api(cluster.api.connection, 'kube-system').patch('ConfigMap', name, { data });
    const updaterHolds = (held: number) =>
      edit('snug-disruption-budget', {
        updater: JSON.stringify({ v: 1, untilMs: Date.now() + 600_000, held, limit: 2 }),
      });

    it('waits while the updater holds the whole disruption budget', async () => {
      const { ns, addWeb, addBusyNode, idleNodeGoes } = await groupOfOne('shared');
      const before = await addWeb();
      await eventually(() => updaterHolds(2));
      await addBusyNode();
      await isDraining('shared-idle');
      await moreScans(scaler);
      assert.deepEqual(uids(await ns.pods('web')), uids(before));
      await updaterHolds(1);
      await idleNodeGoes();
    });

    for (const [pool, when, text] of [
      ['raised', "the group's minimum has been raised", templates(2)],
      ['unread', 'the provider cannot be read', '{{{'],
    ]) {
      it(`evicts no pod of a drain while ${when}`, async () => {
        const { ns, addWeb, addBusyNode, idleNodeGoes } = await groupOfOne(pool);
        const before = await addWeb();
        await updaterHolds(2);
        await addBusyNode();
        await isDraining(`${pool}-idle`);
        await edit('pools-templates', { templates: text });
        await moreScans(scaler);
        await updaterHolds(0);
        await moreScans(scaler);
        assert.deepEqual(uids(await ns.pods('web')), uids(before));
        await edit('pools-templates', { templates: templates(1) });
        await idleNodeGoes();
      });
    }

    it('keeps an emptied node for a successor that has lost its room', async () => {
      await scaler.stop();
      const { ns, addBusyNode } = await groupOfOne('stranded');
      await ns.create(deployment('web', { replicas: 1, podSpec: { nodeSelector: { pool: 'stranded' } } }));
      await ns.readyPods('web', 1);
      await addBusyNode();
      // A full group, or a new node could come first.
      const full = kwokMaps('full', stringify(poolNode('stranded', 'stranded', { min: 1, max: 2 })));
      await cluster.api.create(...full.maps);
      const takeRoom = async () => {
        const podSpec = { nodeSelector: { 'kubernetes.io/hostname': 'stranded-busy' } };
        await ns.create(pod('thief', { requests: { cpu: '1' }, podSpec }));
        await eventually(async () => assert.ok((await ns.get('Pod', 'thief')).spec.nodeName));
      };
      let taken;
      const relay = await startRelay(cluster, (call) => call.endsWith('/eviction') && (taken ??= takeRoom()));
      try {
        const flags = ['--cloud-provider=kwok', ...QUICK_REMOVALS];
        scaler = await cluster.start('nodes', flags, { env: { ...full.env, ...relay.env } });
        await eventAbout(
          cluster.api,
          'stranded-idle',
          'ScaleDownFailed',
          /successor of pod \S+ no longer fits/,
        );
        await ns.readyPods('web', 1);
      } finally {
        await scaler.stop();
        relay.close();
      }
    });

    it('leaves no taint and loses no pod after a crash or a stop in the middle of a removal', async () => {
      await scaler.stop();
      const { ns, addWeb, addBusyNode } = await groupOfOne('crashed');
      const before = await addWeb();
      await addBusyNode();
      const isUntainted = async () =>
        assert.deepEqual(taintKeys(await cluster.api.get('Node', 'crashed-idle')), []);

      scaler = await start('--node-delete-delay-after-taint=1h');
      await isDraining('crashed-idle');
      await scaler.stop();
      await isUntainted();

      scaler = await start('--node-delete-delay-after-taint=1h');
      await isDraining('crashed-idle');
      await scaler.kill();
      scaler = await start('--scale-down-enabled=false');
      await eventually(isUntainted);
      assert.deepEqual(uids(await ns.pods('web')), uids(before));
    });
  });
});
