import assert from 'node:assert/strict';
import { Redis } from 'ioredis';
import {
  concurrently,
  container,
  deployment,
  eventually,
  podTemplate,
  useCluster,
} from '../../support/index.ts';
import { ownedBy, pod, usageAnnotations, vpa, workload } from '../../support/index.ts';
import { addressedTo, BUSY, BUSY_USAGE, conditionBecomes, entries, IDLE, targetsBecome } from './status.ts';

describe('recommendations', function () {
  this.timeout(150_000);
  const cluster = useCluster();
  let recommender;

  before(async () => {
    [recommender] = await Promise.all([
      // Its passes never come, so whatever these tests see was caused by a change.
      cluster.start('recommender', ['--recommender-interval=1h']),
      cluster.start('recommender', ['--recommender-name=fast', '--time-scale=1440']),
      cluster.start('recommender', [
        '--recommender-name=tuned',
        '--cpu-integer-post-processor-enabled',
        '--container-recommendation-max-allowed-memory=400Mi',
        '--feature-gates=NativeSidecar=true',
      ]),
    ]);
  });

  concurrently({
    async 'a pod with one annotation is idle in the other resource, even as the very first to be sampled'() {
      const ns = await cluster.namespace();
      await cluster.start('recommender', ['--recommender-name=untried', '--recommender-interval=1h']);
      await ns.create(deployment('web', { usage: { memory: BUSY_USAGE.memory } }));
      await ns.readyPods('web');
      await ns.create(vpa('web', addressedTo('untried')));
      await targetsBecome(ns, { app: { cpu: IDLE.cpu, memory: BUSY.memory } });
    },

    async 'idle pods get the floor, with low confidence, and a changed annotation counts at once'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web'), vpa('web'));
      await targetsBecome(ns, { app: IDLE });
      assert.equal((await ns.condition('web', 'RecommendationProvided')).status, 'True');
      const { message } = await conditionBecomes(ns, 'LowConfidence', 'ShortHistory');
      assert.match(message, /cpu request of app, 100m, lies within them until there is about 3h/);

      for (const { metadata } of await ns.readyPods('web')) {
        const value = usageAnnotations(BUSY_USAGE);
        await ns.patch('Pod', metadata.name, [{ op: 'add', path: '/metadata/annotations', value }]);
      }
      await targetsBecome(ns, { app: BUSY });
    },

    async 'a time scale narrows the bounds and follows usage up'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web'), vpa('web', addressedTo('fast')));
      await eventually(async () => assert.match((await entries(ns)).app.upperBound.cpu, /^\d\dm$/));
      for (const { metadata } of await ns.readyPods('web')) await ns.setUsage(metadata.name, BUSY_USAGE);
      await targetsBecome(ns, { app: BUSY });
    },

    async 'policies cap, switch off and choose resources in any letter case'() {
      const ns = await cluster.namespace();
      const containers = ['capped', 'cpu-only', 'off'].map((name) => container(name));
      const containerPolicies = [
        { containerName: 'capped', minAllowed: { memory: '1G' }, maxAllowed: { cpu: '0.5' } },
        { containerName: 'off', mode: 'Off' },
        { containerName: '*', controlledResources: ['CPU'] },
      ];
      await ns.create(
        deployment('web', { containers, usage: BUSY_USAGE }),
        vpa('web', { containerPolicies }),
      );
      const found = await targetsBecome(ns, {
        capped: { cpu: '500m', memory: '1G' },
        'cpu-only': { cpu: '920m' },
      });
      assert.deepEqual(found.capped.uncappedTarget, BUSY);
      assert.equal(await ns.condition('web', 'ConfigIgnored'), undefined);
    },

    async 'settings that have no effect are named, and the rest works'() {
      const ns = await cluster.namespace();
      const containerPolicies = [
        { containerName: 'ap', minAllowed: { cpu: '2' } },
        { containerName: '*', controlledResources: ['cpu', 'gpu'], oomBumpUpRatio: 2 },
      ];
      const annotations = { 'snug.vpa/cpu-margin': 'lots', 'snug.vpa/strategy': 'psychic' };
      await ns.create(
        deployment('web', { usage: BUSY_USAGE }),
        vpa('web', { containerPolicies, annotations }),
      );
      await targetsBecome(ns, { app: { cpu: '920m' } });
      const { message } = await conditionBecomes(ns, 'ConfigIgnored', 'SettingIgnored');
      for (const word of ['"ap"', '"gpu"', 'PerVPAConfig', 'cpu-margin', 'psychic'])
        assert.ok(message.includes(word), word);
    },

    async 'an annotation changes the margin of one container'() {
      const ns = await cluster.namespace();
      const containers = [container('app'), container('proxy')];
      await ns.create(deployment('web', { containers, usage: BUSY_USAGE }), vpa('web'));
      await targetsBecome(ns, { app: BUSY, proxy: BUSY });
      await ns.patch('VPA', 'web', { metadata: { annotations: { 'snug.vpa/cpu-margin': 'app=50%' } } });
      await targetsBecome(ns, { app: { ...BUSY, cpu: '1200m' }, proxy: BUSY });
    },

    async 'a named recommender applies its own flags, and no other touches its VPA'() {
      const ns = await cluster.namespace();
      const podSpec = {
        initContainers: [{ ...container('mesh'), restartPolicy: 'Always' }, container('setup')],
      };
      const annotations = { 'vpa-post-processor.kubernetes.io/app_integerCPU': 'true' };
      await ns.create(
        deployment('web', { usage: BUSY_USAGE, podSpec }),
        vpa('unserved', { target: { name: 'web' }, ...addressedTo('absent') }),
        vpa('web', { annotations, ...addressedTo('tuned') }),
        vpa('plain', { target: { name: 'web' } }),
        vpa('named', { target: { name: 'web' }, containerPolicies: [{ containerName: 'mesh' }] }),
      );
      await targetsBecome(ns, { app: { cpu: '1', memory: '400Mi' }, mesh: { cpu: '920m', memory: '400Mi' } });
      await targetsBecome(ns, { app: BUSY }, 'plain');
      await targetsBecome(ns, { app: BUSY, mesh: BUSY }, 'named');
      assert.equal((await ns.get('VPA', 'unserved')).status, undefined);
    },

    async 'a malformed or negative annotation gets an event, and the other pods carry on'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { replicas: 3 }));
      const [word, negative, good] = (await ns.readyPods('web', 3)).map(({ metadata }) => metadata.name);
      await ns.setUsage(word, { cpu: 'plenty' });
      await ns.setUsage(negative, { memory: '-1Gi' });
      await ns.setUsage(good, BUSY_USAGE);
      await ns.create(vpa('web'));
      await targetsBecome(ns, { app: BUSY });
      await eventually(async () => {
        const pods = (await ns.events('UsageAnnotationInvalid')).map(
          ({ involvedObject }) => involvedObject.name,
        );
        assert.deepEqual(new Set(pods), new Set([word, negative]));
      });
    },

    async 'only the pods of the target count, when selectors overlap'() {
      const ns = await cluster.namespace();
      const neighbour = {
        ...workload('StatefulSet', 'web', { usage: BUSY_USAGE }),
        metadata: { name: 'db' },
      };
      await ns.create(deployment('web'), neighbour);
      await ns.readyPods('web', 4);
      await ns.create(vpa('web'), vpa('db', { target: { kind: 'StatefulSet' } }));
      await targetsBecome(ns, { app: BUSY }, 'db');
      await targetsBecome(ns, { app: IDLE });
    },

    async "a CronJob's run is learned from for the next"() {
      const ns = await cluster.namespace();
      const template = podTemplate('web', { usage: BUSY_USAGE, podSpec: { restartPolicy: 'Never' } });
      const spec = { schedule: '0 0 1 1 *', suspend: true, jobTemplate: { spec: { template } } };
      const target = { apiVersion: 'batch/v1', kind: 'CronJob', name: 'web' };
      const { metadata } = await ns.create({
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        metadata: { name: 'web' },
        spec,
      });
      await ns.create(vpa('web', { target }));
      await conditionBecomes(ns, 'NoPodsMatched', 'NoPodsMatched');
      const ownerReferences = [{ ...target, uid: metadata.uid, controller: true }];
      await ns.create({
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata: { name: 'run', ownerReferences },
        spec: { template },
      });
      await eventually(async () => (await ns.get('Job', 'run')).status.succeeded === 1);
      await targetsBecome(ns, { app: BUSY });
      await ns.delete('Job', 'run');
      await conditionBecomes(ns, 'NoPodsMatched', 'NoPodsMatched');
      assert.deepEqual((await entries(ns)).app.target, BUSY);
    },

    async 'a renamed container leaves the status and the share of the floor'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web'), vpa('web'));
      await targetsBecome(ns, { app: IDLE });
      await ns.patch('Deployment', 'web', [
        { op: 'replace', path: '/spec/template/spec/containers/0/name', value: 'server' },
      ]);
      await targetsBecome(ns, { server: IDLE });
    },

    async 'history and recommendation outlast a target that is missing for a while'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web'));
      await targetsBecome(ns, { app: BUSY });
      await ns.patch('VPA', 'web', { spec: { targetRef: { name: 'wbe' } } });
      await conditionBecomes(ns, 'ConfigUnsupported', 'TargetNotFound');
      assert.deepEqual(await entries(ns), {});
      await ns.delete('Deployment', 'web');
      await ns.patch('VPA', 'web', { spec: { targetRef: { name: 'web' } } });
      await targetsBecome(ns, { app: BUSY });
      await conditionBecomes(ns, 'NoPodsMatched', 'NoPodsMatched');

      await ns.create(deployment('web'));
      await conditionBecomes(ns, 'ConfigUnsupported', undefined);
      await conditionBecomes(ns, 'NoPodsMatched', undefined);
      assert.deepEqual((await entries(ns)).app.target, BUSY);
    },

    async 'a VPA that is pointed at another workload starts afresh'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { usage: BUSY_USAGE }), deployment('quiet'), vpa('web'));
      await targetsBecome(ns, { app: BUSY });
      await eventually(() => ns.get('VerticalPodAutoscalerCheckpoint', 'web-app'));
      await ns.patch('VPA', 'web', { spec: { targetRef: { name: 'quiet' } } });
      await targetsBecome(ns, { app: IDLE });
    },

    async "one that is made anew for a workload to come has none of the old one's figures"() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web'));
      await targetsBecome(ns, { app: BUSY });
      await eventually(() => ns.get('VerticalPodAutoscalerCheckpoint', 'web-app'));
      await ns.delete('VPA', 'web');
      await ns.create(vpa('web', { target: { kind: 'Deployment', name: 'quiet' } }));
      await conditionBecomes(ns, 'ConfigUnsupported', 'TargetNotFound');
      assert.deepEqual(await entries(ns), {});
      await ns.create(deployment('quiet'));
      await targetsBecome(ns, { app: IDLE });
    },

    async 'one that is pointed at a workload which cannot be read starts afresh too'() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web'));
      await targetsBecome(ns, { app: BUSY });
      await eventually(() => ns.get('VerticalPodAutoscalerCheckpoint', 'web-app'));
      const targetRef = { apiVersion: 'example.com/v1', kind: 'Unserved', name: 'quiet' };
      await ns.patch('VPA', 'web', { spec: { targetRef } });
      await conditionBecomes(ns, 'ConfigUnsupported', 'TargetUnreadable');
      assert.deepEqual(await entries(ns), {});
      await ns.create(ownedBy({ ...targetRef, metadata: { name: 'quiet', uid: 'any' } }, pod('quiet-0')));
      await targetsBecome(ns, { app: IDLE });
    },

    async "keeps another writer's conditions, and repairs a status that was wiped"() {
      const ns = await cluster.namespace();
      await ns.create(deployment('web'), vpa('web'));
      await targetsBecome(ns, { app: IDLE });
      const conditions = [{ type: 'Settled', status: 'True', reason: 'UpToDate' }];
      await ns.patch('VPA', 'web/status', { status: { recommendation: null, conditions } });
      await targetsBecome(ns, { app: IDLE });
      assert.equal((await ns.condition('web', 'Settled')).reason, 'UpToDate');
    },
  });

  it("serves upstream's metrics, without a label that names an object", async () => {
    const text = await (await recommender.get('/metrics')).text();
    assert.doesNotMatch(text, /test-\d|"web"/);
    assert.equal(text.match(/^vpa_recommender_vpa_objects_count\{/gm).length, 6 * 2 * 3 * 2 * 2);
    for (const [name, labels] of [
      [
        'vpa_recommender_vpa_objects_count',
        { update_mode: 'Recreate', has_recommendation: 'true', api: 'v1' },
      ],
      ['vpa_recommender_recommendation_latency_seconds_count', {}],
      ['vpa_recommender_execution_latency_seconds_count', { step: 'total' }],
      ['vpa_recommender_aggregate_container_states_count', {}],
      ['vpa_recommender_metric_server_responses', { client_name: 'default-metrics-client' }],
      ['vpa_resources_get_resources_count', { source: 'Pod.Spec.Containers' }],
      ['vpa_quality_usage_recommendation_relative_diffs_count', { resource: 'cpu', is_oom: 'false' }],
      ['vpa_quality_usage_sample_missing_recommendation_count', { resource: 'memory' }],
      ['vpa_quality_cpu_recommendation_over_usage_diffs_cores_count', {}],
      [
        'vpa_quality_cpu_recommendation_lower_equal_usage_diffs_cores_count',
        { recommendation_missing: 'true' },
      ],
      ['vpa_quality_mem_recommendation_over_usage_diffs_bytes_count', {}],
      ['vpa_quality_mem_recommendation_lower_equal_usage_diffs_bytes_count', {}],
      ['vpa_quality_cpu_recommendations_cores_count', {}],
      ['vpa_quality_mem_recommendations_bytes_count', {}],
      ['vpa_quality_relative_recommendation_changes_count', { resource: 'cpu', vpa_size_log2: '1' }],
    ]) {
      assert.ok((await recommender.metric(name, labels)) > 0, name);
    }
  });

  it('leaves a drift job for the updater', async () => {
    const redis = new Redis(cluster.redis.url);
    const keys = await redis.keys('*:drift:de:*').finally(() => redis.disconnect());
    assert.ok(
      keys.some((key) => key.endsWith('/web')),
      keys.join(),
    );
  });

  it('logged no error', () => {
    assert.deepEqual(
      cluster.processes.flatMap(({ logs }) => logs.filter(({ level }) => /error|50/.test(level))),
      [],
    );
  });
});
