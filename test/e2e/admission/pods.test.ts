import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { getPriority } from 'node:os';
import { USAGE_ANNOTATIONS } from '@snug/core/annotations';
import { overwrittenContainers, readSizingRecord } from '@snug/core/sizing';
import {
  concurrently,
  container,
  deployment,
  eventually,
  hpa,
  node,
  quota,
  PATIENT_WEBHOOK,
  useCluster,
  vpa,
  workload,
} from '../../support/index.ts';
import { createRollout } from '../recommender/stand-ins.ts';
import { canary, dryRunPod, provedTogether, untilSeen } from './probes.ts';
import { prepareWorkload, receipts, resourcesOf, rollOut } from './workloads.ts';

const RESERVED = { key: 'reserved', effect: 'NoSchedule' };
const SMALL = { nodeSelector: { size: 'small' }, tolerations: [RESERVED] };

const TRIPLED_AT_START = { mode: 'Off', spec: { startupBoost: { cpu: { type: 'Factor', factor: 3 } } } };

describe('the webhook in a cluster', () => {
  const cluster = useCluster({
    nodes: [
      node('large'),
      node('small', { cpu: '4', memory: '8Gi', labels: { size: 'small' }, taints: [RESERVED] }),
    ],
  });
  let admission;
  before(async () => {
    const flags = ['--feature-gates=CPUStartupBoost=true', '--max-allowed-cpu-boost=2', PATIENT_WEBHOOK];
    admission = await cluster.start('admission', flags);
  });

  const prepare = (options?) => prepareWorkload(cluster, options);

  concurrently({
    async 'patches requests and limits, and says what it did'() {
      const { ns, scale } = await prepare({
        target: { cpu: '333m', memory: '262144k' },
        pod: { requests: { cpu: '100m', memory: '100Mi' }, limits: { cpu: '150m', memory: '300Mi' } },
        policy: { containerPolicies: [{ containerName: '*', maxAllowed: { cpu: '200m' } }] },
      });
      await scale(1);
      const [pod] = await ns.readyPods('web', 1);
      const written = {
        requests: { cpu: '200m', memory: '262144k' },
        limits: { cpu: '300m', memory: '750Mi' },
      };
      assert.deepEqual(resourcesOf(pod), written);
      assert.equal(pod.metadata.annotations.vpaObservedContainers, 'app');
      assert.equal(
        pod.metadata.annotations.vpaUpdates,
        'Pod resources updated by web: container 0: cpu capped to maxAllowed, cpu request, memory request, cpu limit, memory limit',
      );
      const submitted = {
        requests: { cpu: '100m', memory: '100Mi' },
        limits: { cpu: '150m', memory: '300Mi' },
      };
      assert.deepEqual(readSizingRecord(pod).containers.get('app'), { submitted, written });
      assert.ok(
        (await admission.metric('vpa_admission_controller_admission_pods_total', { applied: 'true' })) > 0,
      );
      assert.ok((await admission.metric('snug_admission_caps_total', { reason: 'MaxAllowed' })) > 0);
    },

    async 'sizes the first pod of a ReplicaSet that is a moment old'() {
      const ns = await cluster.namespace();
      await ns.create(vpa('web'));
      await ns.recommend('web', { target: { cpu: '300m' } });
      await untilSeen(cluster, ns, 'web');
      await ns.create(deployment('web', { replicas: 3 }));
      await ns.readyPods('web', 3);
      assert.deepEqual(await ns.requests('web'), Array(3).fill({ cpu: '300m' }));
    },

    async 'leaves alone pods without a VPA, in mode Off, or while the VPA learns'() {
      for (const policy of [{ mode: 'Off' }, { annotations: { 'snug.vpa/learning-period': '1d' } }]) {
        const { ns, owner, admit } = await prepare({ policy });
        for (const pod of [await admit(), await dryRunPod(ns, undefined, owner.spec.template.spec)]) {
          assert.deepEqual(resourcesOf(pod), { requests: { cpu: '100m' } });
          assert.equal(pod.metadata.annotations, undefined);
        }
      }
    },

    async 'sends a receipt for a real pod, and none for a dry run or in a mode that never evicts'() {
      const [dry, real] = [await prepare(), await prepare()];
      const initial = await prepare({ policy: { mode: 'Initial' } });
      await dry.admit();
      await initial.scale(1);
      await initial.ns.readyPods('web', 1);
      await real.scale(1);
      await eventually(async () => (await receipts(cluster)).includes(`${real.ns.name}/web`));
      for (const { ns } of [dry, initial]) assert.ok(!(await receipts(cluster)).includes(`${ns.name}/web`));
    },

    async 'hands patched usage on to a replacement'() {
      const note = JSON.stringify({ version: 1, cpu: { template: '1m', pod: '800m' } });
      const { admit } = await prepare({ policy: { annotations: { [USAGE_ANNOTATIONS.note.key]: note } } });
      const pod = await admit({ annotations: { 'kwok.x-k8s.io/usage-cpu': '1m' } });
      assert.equal(pod.metadata.annotations['kwok.x-k8s.io/usage-cpu'], '800m');
    },

    async 'boosts CPU up to the flag, and saves what was submitted'() {
      const startupBoost = { cpu: { type: 'Factor', factor: 10 } };
      const { admit } = await prepare({
        policy: { spec: { startupBoost } },
        pod: { limits: { cpu: '200m' } },
      });
      const pod = await admit();
      assert.deepEqual(resourcesOf(pod), { requests: { cpu: '2' }, limits: { cpu: '4' } });
      assert.equal(
        pod.metadata.annotations['vpaCpuStartupBoost/app'],
        '{"requests":{"cpu":"100m"},"limits":{"cpu":"200m"}}',
      );
    },

    async 'sizes a native sidecar that a policy names'() {
      const initContainers = [container('setup'), { ...container('proxy'), restartPolicy: 'Always' }];
      const { ns, admit } = await prepare({
        pod: { podSpec: { initContainers } },
        policy: { containerPolicies: [{ containerName: 'proxy' }] },
      });
      await ns.recommend('web', { containerName: 'proxy', target: { cpu: '40m' } });
      await untilSeen(cluster, ns, 'web');
      const { spec } = await admit();
      assert.deepEqual(
        spec.initContainers.map(({ resources }) => resources),
        [{}, { requests: { cpu: '40m' } }],
      );
    },

    async 'keeps every replica, and a rollout, within a quota on requests'() {
      const pod = { replicas: 2, spec: { paused: true } };
      const { ns, admit } = await prepare({ before: [quota({ 'requests.cpu': '450m' })], pod });
      await eventually(async () => assert.equal(resourcesOf(await admit()).requests.cpu, '150m'));
      await ns.patch('Deployment', 'web', { spec: { paused: false } });
      await ns.readyPods('web');
      const pods = await rollOut(ns, 2);
      const millicores = pods.map((pod) => Number.parseInt(resourcesOf(pod).requests.cpu));
      assert.ok(
        millicores.every((each) => each >= 100 && each <= 150),
        `${millicores}`,
      );
    },

    async 'leaves alone a resource whose limit is zero, and keeps to a limit of a fractional size'() {
      const { admit } = await prepare({
        target: { cpu: '300m', memory: '1288490189' },
        pod: { requests: { memory: '1Gi' }, limits: { cpu: '0', memory: '1.2Gi' } },
        policy: { containerPolicies: [{ containerName: '*', controlledValues: 'RequestsOnly' }] },
      });
      assert.deepEqual(resourcesOf(await admit()).requests, { cpu: '0', memory: '1288490188800m' });
    },

    async 'gives the same answer when it sees a pod again'() {
      const { ns, owner, admit } = await prepare({
        pod: { requests: { cpu: '100m' }, limits: { cpu: '200m' } },
        policy: TRIPLED_AT_START,
      });
      const first = await admit();
      const again = await dryRunPod(ns, owner, first.spec, { annotations: first.metadata.annotations });
      assert.equal(resourcesOf(first).requests.cpu, '300m');
      assert.deepEqual(resourcesOf(again), resourcesOf(first));
      assert.deepEqual(again.metadata.annotations, first.metadata.annotations);
    },

    async 'boosts once, though another webhook has set a limit since'() {
      for (const [submitted, changed, expected] of [
        [undefined, { cpu: '8' }, { cpu: '8' }],
        [{ cpu: '200m' }, { cpu: '8' }, { cpu: '8' }],
        [{ cpu: '200m' }, undefined, undefined],
        [undefined, { cpu: '200m' }, { cpu: '600m' }],
      ]) {
        const { ns, owner, admit } = await prepare({
          pod: { requests: { cpu: '100m' }, limits: submitted },
          policy: TRIPLED_AT_START,
        });
        const { spec, metadata } = await admit();
        spec.containers[0].resources.limits = changed;
        const again = await dryRunPod(ns, owner, spec, { annotations: metadata.annotations });
        const { requests, limits } = resourcesOf(again);
        assert.deepEqual([requests, limits], [{ cpu: '300m' }, expected]);
        assert.deepEqual(overwrittenContainers(again), []);
      }
    },

    async "does not size by a LimitRange's default in place of another webhook's limit"() {
      const limits = [{ type: 'Container', default: { cpu: '250m' } }];
      const { ns, owner, admit } = await prepare({
        before: [{ apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'usual' }, spec: { limits } }],
        pod: { requests: { cpu: '500m' }, limits: { cpu: '1' } },
        policy: TRIPLED_AT_START,
      });
      const { spec, metadata } = await admit();
      spec.containers[0].resources.limits = { cpu: '8' };
      const again = await dryRunPod(ns, owner, spec, { annotations: metadata.annotations });
      assert.deepEqual(resourcesOf(again), { requests: { cpu: '1500m' }, limits: { cpu: '8' } });
    },

    async "sizes a StatefulSet's next pod in full, while the quota still counts the one before"() {
      const ns = await cluster.namespace();
      await ns.addQuota({ 'requests.memory': '3400Mi' }, { 'requests.memory': '0' });
      await ns.create(vpa('web', { target: { kind: 'StatefulSet' } }));
      await ns.recommend('web', { target: { memory: '1Gi' } });
      await untilSeen(cluster, ns, 'web');
      const owner = await ns.create(workload('StatefulSet', 'web', { requests: { memory: '200Mi' } }));
      await eventually(async () => {
        await ns.readyPods('web');
        await ns.delete('Pod', 'web-1');
        await ns.readyPods('web');
        const status = { used: { 'requests.memory': '3Gi' } };
        await ns.patch('ResourceQuota', 'compute/status', { status });
        // A round trip through the webhook, so that it has very likely seen that count.
        await untilSeen(cluster, ns, 'web');
        await assert.rejects(
          dryRunPod(ns, owner, owner.spec.template.spec),
          /requested: requests.memory=1Gi/,
        );
      });
    },

    async 'takes a boost back when a sidecar that came with a limit needs the room'() {
      const { ns, owner, admit } = await prepare({
        before: [quota({ 'requests.cpu': '400m' })],
        pod: { requests: { cpu: '100m' } },
        policy: TRIPLED_AT_START,
      });
      const { spec, metadata } = await admit();
      assert.equal(spec.containers[0].resources.requests.cpu, '300m');
      spec.containers[0].resources.limits = { cpu: '8' };
      spec.containers.push(container('side', { cpu: '300m' }));
      // The quota refuses it until the webhook has seen that quota.
      const again = await eventually(() => dryRunPod(ns, owner, spec, { annotations: metadata.annotations }));
      assert.deepEqual(resourcesOf(again), { requests: { cpu: '100m' }, limits: { cpu: '8' } });
    },

    async "gives no boost that no resize could end, or that would become the pod's own request"() {
      const { admit } = await prepare({
        pod: { requests: { cpu: '100m' }, podSpec: { resources: { requests: { memory: '1Gi' } } } },
        policy: TRIPLED_AT_START,
      });
      const admitted = await admit();
      const isResizable = await cluster.isAtLeast(36);
      const expected = (await cluster.isAtLeast(37))
        ? ['100m', '100m']
        : [isResizable ? '300m' : '100m', undefined];
      assert.deepEqual([resourcesOf(admitted).requests.cpu, admitted.spec.resources.requests.cpu], expected);
    },

    async 'keeps a limit that another webhook has added since it first saw the pod'() {
      const { ns, owner, admit } = await prepare({
        pod: { requests: { cpu: '1' } },
        target: { cpu: '300m' },
      });
      const { spec, metadata } = await admit();
      spec.containers[0].resources.limits = { cpu: '600m' };
      const again = await dryRunPod(ns, owner, spec, { annotations: metadata.annotations });
      assert.deepEqual(resourcesOf(again), { requests: { cpu: '300m' }, limits: { cpu: '600m' } });
    },

    async 'sizes from the submitted values where another webhook has changed the request, or left it no room'() {
      for (const [limits, changed, expected] of [
        [{ cpu: '200m' }, { requests: { cpu: '100m' } }, { cpu: '2' }],
        [undefined, { limits: { cpu: '500m' } }, { cpu: '5' }],
      ]) {
        const { ns, owner, admit } = await prepare({
          pod: { requests: { cpu: '100m' }, limits },
          target: { cpu: '1' },
        });
        const { spec, metadata } = await admit();
        Object.assign(spec.containers[0].resources, changed);
        const again = await dryRunPod(ns, owner, spec, { annotations: metadata.annotations });
        assert.deepEqual(resourcesOf(again), { requests: { cpu: '1' }, limits: expected });
      }
    },

    async 'takes growth back for a sidecar, though another webhook has removed the limit'() {
      const { ns, owner, admit } = await prepare({
        before: [quota({ 'requests.cpu': '1' })],
        pod: { requests: { cpu: '100m' }, limits: { cpu: '200m' } },
        target: { cpu: '2' },
      });
      const { spec, metadata } = await admit();
      delete spec.containers[0].resources.limits;
      spec.containers.push(container('side', { cpu: '200m' }));
      const again = await dryRunPod(ns, owner, spec, { annotations: metadata.annotations });
      assert.deepEqual(resourcesOf(again), { requests: { cpu: '800m' } });
    },

    async 'shares a quota among the replicas that a custom owner has just been given'() {
      const ns = await cluster.namespace();
      const target = await createRollout(cluster, ns, 'web', 'app=web');
      await ns.create(quota({ 'requests.cpu': '4' }), vpa('web', { target }));
      await ns.recommend('web', { target: { cpu: '1' } });
      await untilSeen(cluster, ns, 'web');
      const owner = await ns.get('Rollout', 'web');
      const admitted = async () =>
        resourcesOf(await dryRunPod(ns, owner, { containers: [container('app', { cpu: '100m' })] })).requests
          .cpu;
      await eventually(async () => assert.equal(await admitted(), '1'));
      for (const [replicas, share] of [
        [8, '400m'],
        [16, '200m'],
      ]) {
        await ns.patch('Rollout', 'web', { spec: { replicas } });
        // Twice, and each well before the next pass over custom owners.
        await eventually(async () => assert.equal(await admitted(), share), { timeoutMs: 20_000 });
      }
    },

    async 'gives the request in full where only the scaled limit breaks a quota'() {
      const { admit } = await prepare({
        before: [quota({ 'limits.memory': '4Gi' })],
        pod: { requests: { memory: '100Mi' }, limits: { memory: '1200Mi' } },
        target: { memory: '1Gi' },
      });
      await eventually(async () => {
        assert.deepEqual(resourcesOf(await admit()), {
          requests: { memory: '1Gi' },
          limits: { memory: '4Gi' },
        });
      });
    },

    async 'caps a pod to the largest node that it may run on, less its daemons'() {
      const { ns, admit, scale } = await prepare({ target: { cpu: '6' }, pod: { podSpec: SMALL } });
      await ns.create(workload('DaemonSet', 'agent', { requests: { cpu: '250m' }, podSpec: SMALL }));
      await eventually(async () => assert.equal(resourcesOf(await admit()).requests.cpu, '3750m'));
      await scale(1);
      await ns.readyPods('web', 1);
      const anywhere = await prepare({ target: { cpu: '6' } });
      assert.equal(resourcesOf(await anywhere.admit()).requests.cpu, '6');
    },

    async "gives a daemon the size of its node's group"() {
      const ns = await cluster.namespace();
      await ns.create(vpa('agent', { target: { kind: 'DaemonSet' } }));
      await ns.recommend('agent', { target: { cpu: '300m' } });
      const containerRecommendations = [{ containerName: 'app', target: { cpu: '40m' } }];
      const nodeGroups = {
        label: 'kubernetes.io/hostname',
        groups: [{ value: 'large', containerRecommendations }],
      };
      await ns.patch('VPA', 'agent/status', { status: { nodeGroups } });
      await untilSeen(cluster, ns, 'agent');
      await ns.create(workload('DaemonSet', 'agent'));
      await ns.readyPods('agent', 1);
      assert.deepEqual(await ns.requests('agent'), [{ cpu: '40m' }]);
    },

    async 'holds the CPU that an HPA scales on, unless told otherwise'() {
      const { ns, admit } = await prepare({ target: { cpu: '300m', memory: '1Gi' } });
      await ns.create(hpa('web', 'cpu', 70, { maxReplicas: 5 }));
      await eventually(async () =>
        assert.deepEqual(resourcesOf(await admit()).requests, { cpu: '100m', memory: '1Gi' }),
      );
      await ns.patch('VPA', 'web', { metadata: { annotations: { 'snug.vpa/ignore-hpa': 'true' } } });
      await untilSeen(cluster, ns, 'web');
      assert.deepEqual(resourcesOf(await admit()).requests, { cpu: '300m', memory: '1Gi' });
    },

    async 'fills in the mode of a VPA'() {
      const ns = await cluster.namespace();
      const withPolicy = (name, updatePolicy) => ns.create(vpa(name, { spec: { updatePolicy } }));
      assert.deepEqual((await withPolicy('a', undefined)).spec.updatePolicy, { updateMode: 'Recreate' });
      assert.deepEqual((await withPolicy('b', { minReplicas: 1 })).spec.updatePolicy, {
        minReplicas: 1,
        updateMode: 'Recreate',
      });
    },

    async 'warns kubectl of a resource in capitals, and refuses an unknown one'() {
      const ns = await cluster.namespace();
      await ns.create(vpa('web'));
      const control = (name) => ({
        spec: {
          resourcePolicy: { containerPolicies: [{ containerName: '*', controlledResources: [name] }] },
        },
      });
      await assert.rejects(
        cluster.kwok.kubectl([
          'patch',
          'vpa',
          'web',
          '-n',
          ns.name,
          '--type=merge',
          '--warnings-as-errors',
          '-p',
          JSON.stringify(control('CPU')),
        ]),
        /"CPU" is read as "cpu"/,
      );
      assert.deepEqual((await ns.get('VPA', 'web')).spec.resourcePolicy, control('CPU').spec.resourcePolicy);
      await assert.rejects(ns.patch('VPA', 'web', control('gpu')), {
        status: 422,
        message:
          /"web" is invalid: spec.resourcePolicy.containerPolicies\[0\].controlledResources\[0\]: Unsupported value: "gpu"/,
      });
    },

    async 'fails a canary for a version of the VPA that it has not seen'() {
      const { ns } = await prepare();
      const future = { metadata: { name: 'web', resourceVersion: '999999999' } };
      const result = await canary(cluster, { namespace: ns.name, vpa: future });
      assert.match(result.message, /has not seen VPA web@999999999/);
    },

    async 'passes one canary for VPAs of two namespaces, only once it has seen both'() {
      const namespaces = await Promise.all([prepare(), prepare()]);
      const [one, other] = await Promise.all(namespaces.map(({ ns }) => ns.get('VPA', 'web')));
      await eventually(async () => assert.equal(await provedTogether(cluster, [one, other]), 2));
      const future = { metadata: { ...other.metadata, resourceVersion: '999999999' } };
      assert.equal(await provedTogether(cluster, [one, future]), 0);
      assert.equal(await provedTogether(cluster, [future, one]), 0);
    },
  });

  // After the others: the first quota that admission sees sets off its list of pods.
  it("shares a quota among all of a new DaemonSet's pods, and the extra one of its rollout", async () => {
    const ns = await cluster.namespace();
    await ns.create(quota({ 'requests.memory': '900Mi' }), vpa('agent', { target: { kind: 'DaemonSet' } }));
    await ns.recommend('agent', { target: { memory: '2Gi' } });
    await untilSeen(cluster, ns, 'agent');
    const spec = { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } };
    await ns.create(
      workload('DaemonSet', 'agent', {
        spec,
        requests: { memory: '100Mi' },
        podSpec: { tolerations: [RESERVED] },
      }),
    );
    await ns.readyPods('agent', 2);
    assert.deepEqual(
      (await ns.requests('agent')).map(({ memory }) => memory),
      ['300Mi', '300Mi'],
    );
    await ns.delete('DaemonSet', 'agent');
  });

  it('runs its main thread before its helpers', function () {
    if (process.platform !== 'linux' || getPriority() === 19) {
      console.log('      Skipped: this needs Linux, and a priority that can be lowered.');
      this.skip();
    }
    const priorities = readdirSync(`/proc/${admission.pid}/task`).map((thread) =>
      getPriority(Number(thread)),
    );
    assert.equal(getPriority(admission.pid), getPriority());
    assert.ok(Math.max(...priorities) > getPriority());
  });

  it('sizes pods while Redis is frozen', async () => {
    const { ns, scale } = await prepare();
    cluster.redis.signal('SIGSTOP');
    try {
      await scale(2);
      await ns.readyPods('web');
      assert.deepEqual(await ns.requests('web'), Array(2).fill({ cpu: '300m' }));
    } finally {
      cluster.redis.signal('SIGCONT');
    }
  });
});
