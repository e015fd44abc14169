import assert from 'node:assert/strict';
import { amountOf, MIB } from '@snug/core/units';
import { KubeClient } from '@snug/kube';
import { evict, resize } from '../../../packages/updater/src/actions/calls.ts';
import {
  container,
  concurrently,
  deployment,
  eventually,
  node,
  pod,
  podTemplate,
  quota,
  PATIENT_WEBHOOK,
  useCluster,
  vpa,
  workload,
  type SnugProcess,
} from '../../support/index.ts';
import { ownedBy } from '../../support/custom-kinds.ts';
import { untilSeen } from '../admission/probes.ts';
import { denyIn, denyResizesIn, mutateIn } from './rival-policies.ts';
import { budget, on, pinnedHpa, pool, restartersOnFullNode, Scene, type SceneOptions } from './scene.ts';

const GATES = '--feature-gates=AllAlpha=true';

describe('the updater, resizing in place', function () {
  this.timeout(120_000);
  const cluster = useCluster();
  let updater: SnugProcess;
  before(async () => {
    [updater] = await Promise.all([
      cluster.start('updater', [GATES, '--updater-interval=1h']),
      cluster.start('admission', [GATES, PATIENT_WEBHOOK]),
      cluster.start('kubelet', ['--restart-backoff=1s']),
      cluster.start('recommender', ['--recommender-name=live', '--pod-recommendation-min-memory-mb=10']),
    ]);
  });

  const applied = async (scene: Scene) =>
    (await scene.ns.pods('web')).map(({ status }) => status.containerStatuses?.[0].resources);
  const runsAt = (scene: Scene, cpus: string[]) =>
    eventually(async () =>
      assert.deepEqual((await applied(scene)).map((each): string => each?.requests.cpu).sort(), cpus),
    );

  async function open(mode: string, options: SceneOptions = {}): Promise<Scene> {
    const scene = await Scene.open(cluster, { ...options, vpa: { mode, ...options.vpa } });
    await eventually(async () => (await applied(scene)).every(Boolean));
    return scene;
  }

  /** Every replica is OOM-killed over and over, behind a budget, and a real recommender answers. */
  async function crashLoop(mode: string): Promise<Scene> {
    const web = deployment('web', {
      requests: { memory: '100Mi' },
      limits: { memory: '100Mi' },
      usage: { memory: '80Mi' },
    });
    const scene = await open(mode, {
      objects: [web, budget('guard', { minAvailable: 1 })],
      vpa: {
        spec: { recommenders: [{ name: 'live' }] },
        annotations: { 'snug.vpa/paused': 'true' },
        containerPolicies: [{ containerName: 'app', controlledResources: ['memory'] }],
      },
    });
    for (const { metadata } of await scene.ns.pods('web'))
      await scene.ns.setUsage(metadata.name, { memory: '380Mi' });
    await eventually(
      async () => (await scene.ns.get('PodDisruptionBudget', 'guard')).status.currentHealthy === 0,
    );
    await scene.annotate({ 'snug.vpa/paused': null });
    return scene;
  }

  async function tryResize({ ns }, cpu) {
    const [{ metadata }] = await ns.pods('web');
    const path = `${await ns.path('Pod', metadata.name)}/resize?dryRun=All`;
    const patch = [{ op: 'add', path: '/spec/containers/0/resources/requests/cpu', value: cpu }];
    return ns.connection.send('PATCH', path, patch, { 'content-type': 'application/json-patch+json' });
  }

  async function boostedInModeOff(): Promise<Scene> {
    const startupBoost = { cpu: { type: 'Factor', factor: 5, durationSeconds: 3600 } };
    const scene = await open('Off', { workload: { replicas: 1 }, vpa: { spec: { startupBoost } } });
    await scene.says('ModeOff');
    await untilSeen(cluster, scene.ns, 'web');
    await scene.ns.delete('Pod', (await scene.ns.pods('web'))[0].metadata.name);
    await runsAt(scene, ['500m']);
    return scene;
  }

  async function withDeferredRestart(name) {
    const objects = await restartersOnFullNode(cluster, name);
    const scene = await open('InPlace', { objects });
    await scene.ns.readyPods('neighbour', 1);
    await scene.recommend({ cpu: '500m' });
    await scene.says('ResizeDeferred');
    return scene;
  }
  const untilTakenBack = (scene, why = /cannot afford its restart/) =>
    eventually(async () => {
      const messages = (await scene.ns.events('ResizedPod')).map(({ message }) => message);
      assert.match(messages.join(), why);
    });

  concurrently({
    async 'resizes requests and limits, and replaces no pod'() {
      const scene = await open('InPlaceOrRecreate', { workload: { limits: { cpu: '150m' } } });
      await scene.recommend();
      await scene.settlesAt('300m');
      assert.deepEqual(
        await applied(scene),
        Array(2).fill({ requests: { cpu: '300m' }, limits: { cpu: '450m' } }),
      );
      assert.deepEqual(await scene.disruption(), { replacements: 0, leastReady: 2 });
      for (const { metadata } of await scene.ns.pods('web'))
        assert.equal(metadata.annotations.vpaInPlaceUpdated, 'true');
      await eventually(async () => assert.equal((await scene.ns.events('InPlaceResizedByVPA')).length, 2));
      assert.match(
        (await scene.ns.events('ResizedPod'))[0].message,
        /cpu 100m to 300m, cpu limit 150m to 450m/,
      );
      assert.equal(
        await updater.metric('vpa_updater_in_place_updated_pods_total', { vpa_namespace: scene.ns.name }),
        2,
      );
    },

    async 'resizes one replica'() {
      const scene = await open('InPlace', { workload: { replicas: 1 } });
      await scene.recommend();
      await scene.settlesAt('300m', 1);
      assert.equal(await scene.replacements(), 0);
    },

    async 'does not restart one replica for a resize'() {
      const resizePolicy = [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }];
      const containers = [{ ...container('app', { cpu: '100m' }), resizePolicy }];
      const scene = await open('InPlaceOrRecreate', { workload: { replicas: 1, containers } });
      await scene.recommend();
      await scene.says('BelowMinReplicas', /would restart a container/);
      assert.deepEqual(await scene.cpus(), ['100m']);
    },

    async 'gives one replica its CPU, and leaves the memory that would restart it'() {
      const resizePolicy = [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }];
      const size = { cpu: '100m', memory: '100Mi' };
      const containers = [{ ...container('app', size, size), resizePolicy }];
      const scene = await open('InPlaceOrRecreate', { workload: { replicas: 1, containers } });
      await scene.recommend({ cpu: '300m', memory: '200Mi' });
      await scene.says('BelowMinReplicas', /would restart a container/);
      await runsAt(scene, ['300m']);
      const [{ resources, restartCount }] = (await scene.ns.pods('web'))[0].status.containerStatuses;
      assert.deepEqual([resources.limits, restartCount], [{ cpu: '300m', memory: '100Mi' }, 0]);
    },

    async 'resizes a native sidecar'() {
      const initContainers = [{ ...container('proxy', { cpu: '10m' }), restartPolicy: 'Always' }];
      const scene = await open('InPlace', { workload: { podSpec: { initContainers } } });
      await scene.ns.recommend('web', { containerName: 'proxy', target: { cpu: '70m' } });
      await eventually(async () => {
        const pods = await scene.ns.pods('web');
        assert.deepEqual(
          pods.map(({ spec }) => spec.initContainers[0].resources.requests.cpu),
          ['70m', '70m'],
        );
      });
    },

    async 'moves CPU from one container to another in a quota that has no room for both at once'() {
      const containers = [container('app', { cpu: '200m' }), container('proxy', { cpu: '800m' })];
      const web = workload('StatefulSet', 'web', { replicas: 1, containers });
      const scene = await open('InPlace', {
        objects: [quota({ 'requests.cpu': '1200m' }), web],
        workload: { replicas: 1 },
        vpa: { target: { kind: 'StatefulSet' } },
      });
      await scene.ns.recommend(
        'web',
        { target: { cpu: '900m' } },
        { containerName: 'proxy', target: { cpu: '100m' } },
      );
      await eventually(async () => {
        const [{ status }] = await scene.ns.pods('web');
        assert.deepEqual(
          status.containerStatuses.map(({ resources }) => resources.requests.cpu),
          ['900m', '100m'],
        );
      });
    },

    async 'skips a resize into another QoS class, and recreates once where it may'() {
      const scene = await open('InPlace', { workload: { requests: {} } });
      await scene.recommend();
      await scene.says('QosClassWouldChange');
      await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode: 'InPlaceOrRecreate' } } });
      await scene.settlesAt('300m');
      await scene.recommend({ cpu: '400m' });
      await scene.settlesAt('400m');
      assert.equal(await scene.replacements(), 2);
      assert.equal(
        await updater.metric('vpa_updater_failed_in_place_update_attempts_total', {
          vpa_namespace: scene.ns.name,
        }),
        0,
      );
    },

    async 'asks once for an infeasible size, takes it back, and moves the pod where it may'() {
      await cluster.api.create(node('narrow', pool('mixed', '1')));
      const scene = await open('InPlace', { workload: { podSpec: on('mixed') } });
      await cluster.api.create(node('wide', pool('mixed', '8')));
      // Until the new node loses its not-ready taint, the target is capped to the narrow one.
      await eventually(async () => (await cluster.api.get('Node', 'wide')).spec.taints.length === 1);
      await scene.recommend({ cpu: '2' });
      // From 1.36 the API server refuses it, and so there is nothing to take back.
      const [refusal, asked, withdrawals] = (await cluster.isAtLeast(36))
        ? ['ResizeRefused', '100m', 0]
        : ['ResizeInfeasible', '2', 2];
      await eventually(async () => assert.deepEqual(await scene.cpus(), [asked, asked]));
      await scene.says(refusal);
      const resizes = () =>
        updater.metric('vpa_updater_in_place_updated_pods_total', { vpa_namespace: scene.ns.name });
      const before = await resizes();
      await scene.recommend({ cpu: '100m' });
      await scene.settlesAt('100m');
      assert.deepEqual([await scene.replacements(), (await resizes()) - before], [0, withdrawals]);
      await scene.recommend({ cpu: '2' });
      await scene.says(refusal);
      await scene.recommend({ cpu: '100m' });
      await scene.settlesAt('100m');

      await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode: 'InPlaceOrRecreate' } } });
      await scene.recommend({ cpu: '2' });
      await runsAt(scene, ['2', '2']);
      assert.deepEqual(await scene.disruption(), { replacements: 2, leastReady: 1 });
    },

    async 'cures an OOM kill, though the node is too small for the CPU'() {
      await cluster.api.create(node('slim', pool('uneven', '1')));
      const sizes = { requests: { cpu: '100m', memory: '100Mi' }, limits: { memory: '100Mi' } };
      const scene = await open('InPlace', { workload: { ...sizes, replicas: 1, podSpec: on('uneven') } });
      await cluster.api.create(node('broad', pool('uneven', '8')));
      await eventually(async () => (await cluster.api.get('Node', 'broad')).spec.taints.length === 1);
      const [{ metadata }] = await scene.ns.pods('web');
      await scene.ns.setUsage(metadata.name, { memory: '150Mi' });
      await eventually(
        async () => (await scene.ns.pods('web'))[0].status.containerStatuses[0].restartCount > 0,
      );
      await scene.recommend({ cpu: '2', memory: '200Mi' });
      const cured = { requests: { cpu: '100m', memory: '200Mi' }, limits: { memory: '200Mi' } };
      await eventually(async () => assert.deepEqual(await applied(scene), [cured]));
    },

    async "grows a resource that the pod's own resources leave out"() {
      const podSpec = { resources: { requests: { memory: '1Gi' } } };
      const scene = await open('InPlaceOrRecreate', { workload: { podSpec } });
      for (const cpu of ['300m', '600m']) {
        await scene.recommend({ cpu });
        await scene.settlesAt(cpu);
      }
    },

    async 'evicts no pod for a size that a policy denies'() {
      const scene = await open('InPlaceOrRecreate');
      const rule = { operations: ['CREATE', 'UPDATE'], apiGroups: [''], resources: ['pods', 'pods/resize'] };
      await denyIn(
        cluster,
        scene.ns,
        rule,
        'too large',
        "object.spec.containers[0].resources.requests.cpu != '300m'",
      );
      await eventually(() => assert.rejects(tryResize(scene, '300m'), /too large/));
      await scene.recommend();
      await scene.says('SizeDenied', /too large/);
      await scene.recommend({ cpu: '200m' });
      await runsAt(scene, ['200m', '200m']);
      assert.equal(await scene.replacements(), 0);
    },

    async 'asks once for a size that a webhook clamps'() {
      const scene = await open('InPlaceOrRecreate', { workload: { replicas: 1, limits: { cpu: '200m' } } });
      const clamp = [{ op: 'add', path: '/spec/containers/0/resources/requests/cpu', value: '150m' }];
      await mutateIn(cluster, scene.ns, ['', 'pods/resize'], () => clamp, 'UPDATE');
      await eventually(
        async () => (await tryResize(scene, '300m')).spec.containers[0].resources.requests.cpu === '150m',
      );
      await scene.recommend();
      await scene.says('ResizeUndone', /150m to 300m/);
      assert.equal((await scene.ns.pods('web'))[0].spec.containers[0].resources.limits.cpu, '600m');
      assert.equal(
        await updater.metric('vpa_updater_in_place_updated_pods_total', { vpa_namespace: scene.ns.name }),
        1,
      );
    },

    async 'waits for a deferred resize, and says until when'() {
      await cluster.api.create(node('busy', pool('busy', '2')));
      const objects = [
        pod('neighbour', { requests: { cpu: '1500m' }, podSpec: on('busy') }),
        deployment('web', { replicas: 1, podSpec: on('busy') }),
      ];
      const scene = await open('InPlaceOrRecreate', { objects, workload: { replicas: 1 } });
      await scene.ns.readyPods('neighbour', 1);
      await scene.recommend({ cpu: '1' });
      await scene.says('ResizeDeferred', /stuck from \d{4}-/);
      await scene.ns.delete('Pod', 'neighbour');
      await runsAt(scene, ['1']);
      assert.equal(await scene.replacements(), 0);
    },

    async 'takes back a deferred restart when its node is cordoned'() {
      const scene = await withDeferredRestart('closing');
      await cluster.api.patch('Node', 'closing', { spec: { unschedulable: true } });
      await untilTakenBack(scene);
      await scene.says('NodeDraining');
    },

    async 'and when the VPA is paused'() {
      const scene = await withDeferredRestart('pausing');
      await scene.ns.patch('VPA', 'web', { metadata: { annotations: { 'snug.vpa/paused': 'true' } } });
      await untilTakenBack(scene, /updates are on hold/);
      await scene.says('Paused');
    },

    async 'and when its mode becomes Recreate'() {
      const scene = await withDeferredRestart('recreating');
      await scene.ns.patch('VPA', 'web', {
        spec: { updatePolicy: { updateMode: 'Recreate', minReplicas: 3 } },
      });
      await untilTakenBack(scene, /no longer resizes/);
      await scene.says('BelowMinReplicas');
    },

    async 'and when the other replica goes, and asks again when it is back'() {
      const scene = await withDeferredRestart('shared');
      const pods = await scene.ns.pods('web');
      const other = pods.find(({ spec }) => spec.containers[0].resources.requests.cpu === '100m');
      await scene.ns.delete('Pod', other.metadata.name);
      await untilTakenBack(scene);
      await scene.ns.delete('Pod', 'neighbour');
      await runsAt(scene, ['500m', '500m']);
    },

    async 'grows memory once the CPU that held it up is no longer controlled'() {
      await cluster.api.create(node('taken', pool('taken', '2')));
      const objects = [
        pod('neighbour', { requests: { cpu: '1700m' }, podSpec: on('taken') }),
        deployment('web', { requests: { cpu: '100m', memory: '100Mi' }, podSpec: on('taken') }),
      ];
      const scene = await open('InPlace', { objects });
      await scene.ns.readyPods('neighbour', 1);
      await scene.recommend({ cpu: '500m', memory: '400Mi' });
      await scene.says('ResizeDeferred');
      const containerPolicies = [{ containerName: 'app', controlledResources: ['memory'] }];
      await scene.ns.patch('VPA', 'web', { spec: { resourcePolicy: { containerPolicies } } });
      await eventually(async () => {
        const running = (await scene.ns.pods('web')).map(
          ({ status }) => status.containerStatuses[0].resources.requests,
        );
        assert.deepEqual(running, Array(2).fill({ cpu: '100m', memory: '400Mi' }));
      });
    },

    async 'grows the pod that serves while its only sibling is down'() {
      const scene = await open('InPlace');
      const [{ metadata }] = await scene.ns.pods('web');
      await scene.ns.patch('Pod', metadata.name, {
        metadata: { annotations: { 'snug.vpa/skip-updates': 'true' } },
      });
      const unready = { status: { conditions: [{ type: 'Ready', status: 'False' }] } };
      await scene.ns.patch('Pod', `${metadata.name}/status`, unready, 'strategic-merge');
      await scene.recommend({ cpu: '50m' });
      await scene.says('ToleranceReached');
      await scene.recommend();
      await runsAt(scene, ['100m', '300m']);
    },

    async 'evicts where the node cannot resize, and says so where it may not'() {
      await cluster.api.create(node('old', { ...pool('old', '4'), real: true }));
      const scene = await Scene.open(cluster, { workload: { podSpec: on('old') }, vpa: { mode: 'InPlace' } });
      await scene.recommend();
      await scene.says('ResizeUnsupported', /Kubernetes 1\.33/);
      await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode: 'InPlaceOrRecreate' } } });
      await scene.settlesAt('300m');
      assert.equal(await scene.replacements(), 2);
    },

    async 'does not raise the limit of a container that is down, where the kubelet would lose it'() {
      const faulty = node('faulty', { ...pool('faulty', '4'), real: true });
      faulty.status.nodeInfo = { kubeletVersion: 'v1.34.3' };
      await cluster.api.create(faulty);
      const resources = { requests: { memory: '100Mi' }, limits: { memory: '100Mi' } };
      const workload = { ...resources, podSpec: on('faulty') };
      const scene = await Scene.open(cluster, { workload, vpa: { mode: 'InPlace' } });
      const now = new Date().toISOString();
      const state = { terminated: { reason: 'OOMKilled', exitCode: 137, startedAt: now, finishedAt: now } };
      for (const { metadata, status } of await scene.ns.pods('web')) {
        const containerStatuses = [{ ...status.containerStatuses[0], state, resources }];
        await scene.ns.patch('Pod', `${metadata.name}/status`, { status: { containerStatuses } });
      }
      const memories = async () => (await scene.ns.requests('web')).map(({ memory }) => memory);

      await scene.recommend({ memory: '200Mi' });
      await scene.says('ResizeWouldBeLost', /node faulty.*ends within seconds/);
      assert.deepEqual(await memories(), ['100Mi', '100Mi']);
      await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode: 'InPlaceOrRecreate' } } });
      await eventually(async () => assert.deepEqual(await memories(), ['200Mi', '200Mi']));
      assert.equal(await scene.replacements(), 2);
    },

    async 'evicts when a policy refuses the resize'() {
      const scene = await open('InPlace');
      await denyResizesIn(cluster, scene.ns);
      await scene.recommend();
      await scene.says('ResizeRefused', /no resizes here/);
      await scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode: 'InPlaceOrRecreate' } } });
      await scene.settlesAt('300m');
      const failures = await updater.metric('vpa_updater_failed_in_place_update_attempts_total', {
        vpa_namespace: scene.ns.name,
      });
      assert.deepEqual([await scene.replacements(), failures], [2, 2]);
    },

    async 'never hits a successor of the same name'() {
      const scene = await open('Off');
      const [present] = await scene.ns.pods('web');
      const kube = KubeClient.connect({ kubeconfig: cluster.kubeconfig, context: '' });
      const resizes = [{ name: 'app', list: 'containers', resources: { requests: { cpu: '200m' } } }];
      const predecessor = { ...present, metadata: { ...present.metadata, uid: crypto.randomUUID() } };
      await assert.rejects(evict(kube, { pod: predecessor }), { code: 409 });
      await assert.rejects(resize(kube, { pod: predecessor, resizes }), { code: 422 });
      await resize(kube, { pod: present, resizes });
      assert.deepEqual([await scene.cpus(), await scene.replacements()], [['100m', '200m'], 0]);
    },

    async 'takes a startup boost off, even in mode Off'() {
      const scene = await boostedInModeOff();
      const [{ status }] = await scene.ns.readyPods('web', 1);
      const readySeconds = (Date.now() - Date.parse(status.startTime)) / 1000;
      await scene.ns.patch('VPA', 'web', {
        spec: { startupBoost: { cpu: { durationSeconds: Math.ceil(readySeconds) + 2 } } },
      });
      await runsAt(scene, ['100m']);
      await eventually(
        async () => !('vpaCpuStartupBoost/app' in (await scene.ns.pods('web'))[0].metadata.annotations),
      );
      assert.equal(await scene.replacements(), 1);
    },

    async 'says so when a policy keeps the mark of a boost on the pod'() {
      const scene = await boostedInModeOff();
      const [{ metadata }] = await scene.ns.readyPods('web', 1);
      const rule = { operations: ['UPDATE'], apiGroups: [''], resources: ['pods'] };
      const isUnchanged = 'object.metadata.annotations == oldObject.metadata.annotations';
      await denyIn(cluster, scene.ns, rule, 'annotations are frozen', isUnchanged);
      let attempt = 0;
      const annotate = () =>
        scene.ns.patch('Pod', metadata.name, { metadata: { annotations: { attempt: String(attempt++) } } });
      await eventually(() => assert.rejects(annotate(), /frozen/));
      await scene.ns.patch('VPA', 'web', { spec: { startupBoost: { cpu: { durationSeconds: 1 } } } });
      await runsAt(scene, ['100m']);
      await scene.says('ResizeRefused', /annotations are frozen/);
    },

    async 'cures OOM kills in place, bump after bump, behind a disruption budget'() {
      const scene = await crashLoop('InPlaceOrRecreate');
      await eventually(async () => {
        for (const { limits } of await applied(scene))
          assert.ok(amountOf('memory', limits.memory)! >= 380 * MIB);
      });
      await scene.ns.readyPods('web');
      assert.equal(await scene.replacements(), 0);
      await eventually(async () =>
        (await scene.ns.events('ResizedPod')).some(({ message }) => message.includes('OutOfMemory')),
      );
    },

    async 'restarts no container of a pod that runs to completion, and makes the rest of the change'() {
      const resizePolicy = [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }];
      const containers = [{ ...container('app', { cpu: '100m', memory: '100Mi' }), resizePolicy }];
      const options = { containers, podSpec: { restartPolicy: 'OnFailure' } };
      const target = { apiVersion: 'batch/v1', kind: 'CronJob' };
      const spec = {
        schedule: '0 0 1 1 *',
        suspend: true,
        jobTemplate: { spec: { template: podTemplate('web', options) } },
      };
      const scene = new Scene(await cluster.namespace());
      const cronJob = await scene.ns.create({ ...target, metadata: { name: 'web' }, spec });
      // kwok would complete it at once under a Job.
      await scene.ns.create(ownedBy(cronJob, pod('web', options)));
      await runsAt(scene, ['100m']);
      await scene.ns.create(vpa('web', { mode: 'InPlaceOrRecreate', target }));
      await scene.recommend({ cpu: '300m', memory: '300Mi' });
      await runsAt(scene, ['300m']);
      await scene.says('RunsToCompletion', /memory 100Mi to 300Mi/);
      assert.equal((await scene.ns.pods('web'))[0].status.containerStatuses[0].restartCount, 0);
    },

    async 'tells of OOM kills that an HPA keeps it from curing'() {
      const web = deployment('web', { requests: { memory: '100Mi' }, limits: { memory: '100Mi' } });
      const scene = await open('InPlaceOrRecreate', { objects: [pinnedHpa('memory'), web] });
      await scene.recommend({ memory: '300Mi' });
      const [{ metadata }] = await scene.ns.pods('web');
      await scene.ns.setUsage(metadata.name, { memory: '150Mi' });
      await scene.says('OOMNotCured', /left to HorizontalPodAutoscaler scaler/);
      await scene.annotate({ 'snug.vpa/ignore-hpa': 'true' });
      await eventually(async () =>
        assert.deepEqual(
          (await applied(scene)).map(({ limits }) => limits.memory),
          ['300Mi', '300Mi'],
        ),
      );
    },

    async 'names that budget where it may only evict'() {
      const scene = await crashLoop('Recreate');
      await scene.says('DisruptionBudget', /guard.*AlwaysAllow/);
      assert.equal(await scene.replacements(), 0);
      await scene.ns.patch('PodDisruptionBudget', 'guard', {
        spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' },
      });
      await eventually(async () =>
        assert.ok(!(await scene.ns.requests('web')).some(({ memory }) => memory === '100Mi')),
      );
      await scene.ns.readyPods('web');
    },
  });
});
