import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import {
  concurrently,
  container,
  deployment,
  eventually,
  node,
  pod,
  podTemplate,
  quota,
  useCluster,
  vpa,
  workload,
} from '../../support/index.ts';

const MIB = 2 ** 20;
const onKwok = { nodeSelector: { type: 'kwok' } };

// No process of Snug runs here: the statuses are what any recommender, upstream's too, would write.
describe('the commands that inspect a cluster', function () {
  this.timeout(180_000);
  const cluster = useCluster({ nodes: [node('node-0'), node('real', { real: true })] });

  async function snug(...args) {
    const { code, stdout, stderr } = await cluster.snug(args);
    assert.equal(code, 0, stderr);
    return stdout;
  }
  const json = async (...args) => JSON.parse(await snug(...args, '--json'));

  async function shop() {
    const ns = await cluster.namespace();
    await ns.create(
      deployment('web', { requests: { cpu: '2', memory: '2Gi' }, limits: { memory: '4Gi' } }),
      vpa('web', { mode: 'Off' }),
      workload('StatefulSet', 'db', { replicas: 1, requests: { cpu: '100m', memory: '1Gi' } }),
      vpa('db-vpa', { mode: 'Off', target: { kind: 'StatefulSet', name: 'db' } }),
      deployment('bare', { replicas: 1 }),
    );
    await Promise.all([ns.readyPods('web'), ns.readyPods('db', 1)]);
    await ns.recommend('web', { target: { cpu: '500m', memory: '476450463' }, upperBound: { cpu: '562m' } });
    await ns.recommend('db-vpa', { target: { cpu: '1', memory: '1Gi' }, upperBound: { cpu: '25' } });
    return ns;
  }

  concurrently({
    async 'report ranks, prices and marks workloads, and fails over a limit'() {
      const ns = await shop();
      await ns.create(vpa('web-twin', { mode: 'Off', target: { name: 'web' } }));
      const args = ['report', '-n', ns.name, '--cpu-price=0.1', '--memory-price=0', '--currency=eur'];
      const { workloads } = await json(...args, '--fail-over=219');
      assert.deepEqual(
        workloads.map((row) => [
          row.name,
          row.wasted.cpu,
          row.monthlyCost.wasted,
          row.confidence,
          row.starved,
        ]),
        [
          ['web', 3000, 219, 'high', []],
          ['db', 0, 0, 'low', ['cpu']],
        ],
      );

      const { code, stdout, stderr } = await cluster.snug([...args, '--fail-over=50%']);
      assert.equal(code, 1);
      assert.match(stdout, /deployment\/web +Off +2 +4 → 1 +4Gi → 909Mi +€219.00 +high/);
      assert.match(stderr, /Left out: 1 workload without a VPA.*\n73.2% of the cost is wasted/);
      assert.ok(
        (await snug('report', '-Aocsv')).includes(`\n${ns.name},StatefulSet,db,db-vpa,Off,1,100,1000,0,`),
      );
    },

    async "report's patches apply, within the namespace's LimitRange"() {
      const ns = await shop();
      const limits = [{ type: 'Container', min: { cpu: '600m' } }];
      await ns.create({
        apiVersion: 'v1',
        kind: 'LimitRange',
        metadata: { name: 'floor' },
        spec: { limits },
      });
      const patch = (await snug('report', '-n', ns.name, '-o', 'yaml')).split('---\n')[1];
      assert.match(patch, /^# Confidence: high\n# app: cpu request raised from 500m to 600m/);
      await cluster.kwok.kubectl(['patch', 'deployment/web', '-n', ns.name, '--patch', patch]);
      assert.deepEqual((await ns.get('Deployment', 'web')).spec.template.spec.containers[0].resources, {
        requests: { cpu: '600m', memory: '455Mi' },
        limits: { memory: '910Mi' },
      });
    },

    async "report's patches keep containers in order and a held size under kustomize, and skip a Job"() {
      const ns = await cluster.namespace();
      const sized = (cpu) =>
        deployment('web', {
          replicas: 1,
          containers: [container('first'), container('app', { cpu, memory: '1Gi' })],
        });
      const metrics = [
        {
          type: 'Resource',
          resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } },
        },
      ];
      const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
      await ns.create(
        sized('300m'),
        vpa('web', { mode: 'Off' }),
        {
          apiVersion: 'autoscaling/v2',
          kind: 'HorizontalPodAutoscaler',
          metadata: { name: 'web' },
          spec: { scaleTargetRef, maxReplicas: 1, metrics },
        },
        {
          apiVersion: 'batch/v1',
          kind: 'Job',
          metadata: { name: 'once' },
          spec: { template: podTemplate('once', { podSpec: { restartPolicy: 'Never' } }) },
        },
        vpa('once', { mode: 'Off', target: { apiVersion: 'batch/v1', kind: 'Job', name: 'once' } }),
      );
      for (const name of ['web', 'once'])
        await ns.recommend(name, { target: { cpu: '500m', memory: '512Mi' } });
      const { stdout, stderr } = await cluster.snug(['report', '-n', ns.name, '-o', 'yaml']);
      assert.match(stderr, /No patch for Job\/once .*cannot be changed/);

      const files = {
        'shop/web.yaml': JSON.stringify(sized('2')),
        'shop/kustomization.yaml': `{namespace: ${ns.name}, resources: [web.yaml]}`,
        'sized/sizes.yaml': stdout,
        'sized/kustomization.yaml': '{resources: [../shop], patches: [{path: sizes.yaml}]}',
      };
      const folder = join(cluster.kwok.folder, ns.name);
      for (const layer of ['shop', 'sized']) mkdirSync(join(folder, layer), { recursive: true });
      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
      const [built] = parseAllDocuments(await cluster.kwok.kubectl(['kustomize', join(folder, 'sized')]));
      assert.deepEqual(
        built.toJS().spec.template.spec.containers.map(({ name, resources }) => [name, resources.requests]),
        [
          ['first', undefined],
          ['app', { cpu: '300m', memory: '512Mi' }],
        ],
      );
    },

    async "report's patches fit a quota together, and a later file holds the same sizes"() {
      const ns = await cluster.namespace();
      await ns.create(quota({ 'requests.cpu': '1' }));
      const names = ['a', 'b'];
      await ns.create(...names.flatMap((name) => [deployment(name), vpa(name, { mode: 'Off' })]));
      for (const name of names) await ns.recommend(name, { target: { cpu: '350m' } });
      const patchesWhenUsed = async (used) => {
        await eventually(async () =>
          assert.equal((await ns.get('ResourceQuota', 'compute')).status.used['requests.cpu'], used),
        );
        const { stdout, stderr } = await cluster.snug(['report', '-n', ns.name, '-o', 'yaml']);
        return { patches: parseAllDocuments(stdout).map((document) => document.toJS()), stderr };
      };

      const { patches } = await patchesWhenUsed('400m');
      for (const patch of patches)
        await ns.patch('Deployment', patch.metadata.name, patch, 'strategic-merge');
      for (const name of names) {
        await eventually(async () =>
          assert.deepEqual(await ns.requests(name), [{ cpu: '166m' }, { cpu: '166m' }]),
        );
      }
      assert.deepEqual(await patchesWhenUsed('664m'), { patches, stderr: '' });

      await ns.create(pod('filler', { requests: { cpu: '300m' } }));
      const inFullQuota = await patchesWhenUsed('964m');
      assert.deepEqual(inFullQuota.patches, patches);
      assert.match(inFullQuota.stderr, /^Deployment\/a in .* keeps its size: ResourceQuota compute has 36m/);
    },

    async 'explain gives each cap and verdict, also for a mode that is not set yet'() {
      const ns = await cluster.namespace();
      const usage = { cpu: '80', memory: '1Gi' };
      await ns.create(
        deployment('big', { replicas: 1, usage, podSpec: onKwok }),
        vpa('sizer', { mode: 'Off', target: { name: 'big' } }),
      );
      await ns.readyPods('big', 1);
      await ns.recommend('sizer', { target: { cpu: '90' }, uncappedTarget: { cpu: '92' } });

      const { containers, pods } = await json('explain', 'deploy/big', '-n', ns.name);
      assert.deepEqual(
        containers[0].resources[0].steps.map(({ label, amount }) => [label, amount]),
        [
          ['usage', 80_000],
          ['uncapped', 92_000],
          ['recommended', 90_000],
          ['LargestNode', 64_000],
          ['request', 64_000],
        ],
      );
      assert.equal(pods[0].reason, 'ModeOff');
      const text = await snug('explain', 'sizer', '-n', ns.name, '--mode=recreate');
      assert.match(text, /wait +BelowMinReplicas +app: cpu 100m → 64,[^]*Cure: Use InPlaceOrRecreate/);
      assert.equal((await ns.get('VPA', 'sizer')).spec.updatePolicy.updateMode, 'Off');

      const { code, stderr } = await cluster.snug(['explain', 'small', '-n', ns.name]);
      assert.deepEqual([code, stderr], [1, `Namespace ${ns.name} has no VPA for small. It has sizer\n`]);
    },

    async 'explain gives the pods to the VPA that would win them in that mode'() {
      const ns = await cluster.namespace();
      await ns.create(
        deployment('web', { podSpec: onKwok }),
        vpa('first', { mode: 'Off', target: { name: 'web' } }),
      );
      await ns.create(vpa('second', { target: { name: 'web' } }));
      await ns.readyPods('web');
      const podsIn = async (...flags) =>
        (await json('explain', 'first', '-n', ns.name, ...flags)).pods.length;
      assert.deepEqual([await podsIn(), await podsIn('--mode=Recreate')], [0, 2]);
    },

    async 'every command tells a mistyped namespace from an empty one'() {
      const { name } = await cluster.namespace();
      const commands = [
        [['report'], 0, /^Nothing to report in namespace/],
        [['enroll', '--once'], 0, /^$/],
        [['explain', 'web'], 1, /has no VPA for web/],
        [['usage', 'web', '--cpu=1'], 1, /has no workload web/],
      ];
      for (const [args, expectedCode, whenEmpty] of commands) {
        const empty = await cluster.snug([...args, '-n', name]);
        const mistyped = await cluster.snug([...args, '-n', 'shpo']);
        assert.deepEqual([empty.code, mistyped.code], [expectedCode, expectedCode]);
        assert.match(empty.stderr, whenEmpty);
        assert.match(mistyped.stderr, /^There is no namespace shpo/);
      }
      assert.equal((await cluster.snug(['report', '-oyaml', '-n', 'shpo'])).code, 1);
    },

    async 'the commands say what was probably meant'() {
      const ns = await cluster.namespace();
      const { spec } = deployment('once').spec.template;
      const template = { spec: { ...spec, restartPolicy: 'Never' } };
      const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'once' }, spec: { template } };
      await ns.create(deployment('web', { replicas: 0 }), job, vpa('other'));
      for (const [args, expected] of [
        [['explain', 'web'], /To give that workload one, run `snug enroll /],
        [['explain', 'once'], /It has other\n$/],
        [['explain', 'shop/other'], /It has other\. If shop is a namespace, write other -n shop\n$/],
        [['explain', 'pod/web-x2x4z'], /It has other\n$/],
        [['explain', 'sts/web'], /It has other\n$/],
        [['usage', 'web', '--cpu=800M'], /write thousandths of a core like 800m/],
        [['report', '--history-length=30d'], /--history-length has no effect without --prometheus-address/],
        [['report', '--context=kwk'], /has no context named kwk\./],
      ]) {
        assert.match((await cluster.snug([...args, '-n', ns.name])).stderr, expected);
      }
    },

    async 'explain works for someone confined to a namespace, and a refusal names its cause'() {
      const ns = await shop();
      const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'reader' } };
      await ns.create(
        {
          ...rbac,
          kind: 'Role',
          rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }],
        },
        {
          ...rbac,
          kind: 'RoleBinding',
          roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'reader' },
          subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: ns.name }],
        },
      );
      const confined = `--kubeconfig=${await cluster.kubeconfigOf('default', ns.name)}`;
      const { pods, notes } = await json('explain', 'web', '-n', ns.name, confined);
      assert.deepEqual(pods[0].containers[0].target, { cpu: 500, memory: 476450463 });
      assert.match(notes[0], /leave out nodes/);

      const named = ['pods', 'replicationcontrollers', 'limitranges', 'verticalpodautoscalers'];
      await ns.patch('Role', 'reader', {
        rules: [
          { apiGroups: ['apps', 'batch'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
          { apiGroups: ['*'], resources: named, verbs: ['get', 'list', 'watch'] },
        ],
      });
      await eventually(async () =>
        assert.match(
          (await json('explain', 'web', '-n', ns.name, confined)).notes[1],
          /may not list ResourceQuotas? or HorizontalPodAutoscalers?, so/i,
        ),
      );

      const { code, stderr } = await cluster.snug(['report', '-A', confined]);
      assert.equal(code, 1);
      assert.match(stderr, /^Cannot read .* 403 .*forbidden/);
    },

    async 'enroll gives a VPA to each workload without one, and touches no other'() {
      const ns = await cluster.namespace();
      const jobTemplate = {
        spec: { template: podTemplate('nightly', { podSpec: { restartPolicy: 'Never' } }) },
      };
      const revision = workload('ReplicaSet', 'canary-1', { replicas: 0 });
      revision.metadata.ownerReferences = [
        { apiVersion: 'example.test/v1', kind: 'Rollout', name: 'canary', uid: 'r', controller: true },
      ];
      await ns.create(
        revision,
        deployment('web', { replicas: 1 }),
        deployment('covered', { replicas: 0 }),
        vpa('covered'),
        workload('StatefulSet', 'db', { replicas: 0 }),
        vpa('db-statefulset', { target: { name: 'elsewhere' } }),
        {
          apiVersion: 'batch/v1',
          kind: 'CronJob',
          metadata: { name: 'nightly' },
          spec: { schedule: '0 3 * * *', suspend: true, jobTemplate },
        },
      );
      await ns.readyPods('web', 1);
      const theirs = await ns.list('VPA');
      const label = async () =>
        (await cluster.api.get('Namespace', ns.name)).metadata.labels['snug.vpa/enroll'];

      const planned = await json('enroll', ns.name, '--dry-run');
      assert.deepEqual([await ns.list('VPA'), await label()], [theirs, undefined]);
      const { vpas } = await json('enroll', ns.name);
      assert.deepEqual(vpas, planned.vpas);
      assert.deepEqual(
        vpas.map(({ target }) => target),
        ['Rollout/canary', 'StatefulSet/db', 'CronJob/nightly', 'Deployment/web'],
      );
      const { spec, metadata } = await ns.get('VPA', 'web-deployment');
      assert.deepEqual(
        [spec.updatePolicy.updateMode, metadata.ownerReferences[0].name, await label()],
        ['Off', 'web', 'true'],
      );
      assert.deepEqual((await json('enroll', ns.name)).vpas, []);

      const { stderr } = await cluster.snug(['enroll', ns.name, '--undo', '--once', '--dry-run']);
      assert.match(stderr, /keeps its label, so the recommender will enrol its workloads again/);

      const adopted = await ns.patch('VPA', 'web-deployment', {
        spec: { updatePolicy: { updateMode: 'Initial' } },
      });
      await snug('enroll', '-n', ns.name, '--undo');
      assert.deepEqual([await ns.list('VPA'), await label()], [[...theirs, adopted], undefined]);
    },

    async 'usage annotates pods on kwok nodes without a rollout, and plays a trace'() {
      const ns = await cluster.namespace();
      await ns.create(
        deployment('web', { podSpec: onKwok, containers: [container('app')] }),
        deployment('real', { replicas: 1, podSpec: { nodeName: 'real' } }),
      );
      const [before] = await Promise.all([ns.readyPods('web'), ns.readyPods('real', 1)]);
      const usages = async () =>
        (await ns.pods('web')).map(({ metadata: { uid, annotations } }) => [
          uid,
          annotations['kwok.x-k8s.io/usage-cpu'],
          annotations['kwok.x-k8s.io/usage-memory'],
        ]);

      await snug('usage', 'web', '-n', ns.name, '--cpu', '0.8', '--memory', '380Mi');
      assert.deepEqual(
        await usages(),
        before.map(({ metadata }) => [metadata.uid, '800m', '380Mi']),
      );

      const trace = join(cluster.kwok.folder, 'trace.csv');
      writeFileSync(
        trace,
        'timestamp;cpu_cores;memory_bytes\n1700000000;0,1;64Mi\n1700001500;1;1Gi\n1700001800;2;512Mi\n',
      );
      const frames = (await snug('usage', 'deployment', 'web', '-n', ns.name, '--trace', trace, '--json'))
        .trim()
        .split('\n');
      assert.deepEqual(
        frames.map((line) => JSON.parse(line).usage),
        [
          { cpu: 100, memory: 64 * MIB },
          { cpu: 1500, memory: 1024 * MIB },
        ],
      );
      assert.deepEqual(
        await usages(),
        before.map(({ metadata }) => [metadata.uid, '1500m', '1Gi']),
      );

      const { code, stderr } = await cluster.snug(['usage', 'real', '-n', ns.name, '--cpu=1']);
      assert.equal(code, 1);
      assert.match(stderr, /no running pod on a kwok node/);
    },

    async 'usage also reaches a pod that waits for a node'() {
      const ns = await cluster.namespace();
      const ports = [{ containerPort: 80, hostPort: 18_080 }];
      const replicas = (await cluster.api.list('Node')).length + 1;
      await ns.create(
        deployment('web', { replicas, podSpec: onKwok, containers: [{ ...container('app'), ports }] }),
      );
      await eventually(async () => {
        const pods = await ns.pods('web');
        return pods.length === replicas && pods.some(({ spec }) => spec.nodeName);
      });
      assert.equal((await json('usage', 'web', '-n', ns.name, '--cpu=700m')).pods.length, replicas);
      const waiting = (await ns.pods('web')).find(({ spec }) => !spec.nodeName);
      assert.equal(waiting.metadata.annotations['kwok.x-k8s.io/usage-cpu'], '700m');
    },

    async "completion offers the cluster's names, and a pipe gets colour only when it is forced"() {
      const ns = await shop();
      assert.equal(await snug('completion', '--answer', '--', 'explain', '-n', ns.name, 'd'), 'db-vpa\n:4\n');
      const isColoured = async (env) =>
        (await cluster.snug(['report', '-n', ns.name], env)).stdout.includes('\u001b[31m');
      assert.equal(await isColoured({ FORCE_COLOR: '1', NO_COLOR: undefined }), true);
      assert.equal(await isColoured({ FORCE_COLOR: undefined }), false);
    },
  });
});
