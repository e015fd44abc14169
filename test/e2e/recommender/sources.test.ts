import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { formatTime } from '@snug/core/api';
import { MIB, MINUTE_MS } from '@snug/core/units';
import {
  concurrently,
  deployment,
  eventually,
  FETCH_TOOLS_TIMEOUT_MS,
  freePort,
  node,
} from '../../support/index.ts';
import { tool, useCluster, vpa } from '../../support/index.ts';
import { cadvisorLines, createRollout, startAdapter, startPrometheus } from './stand-ins.ts';
import { addressedTo, BUSY, BUSY_USAGE, conditionBecomes, entries, IDLE, targetsBecome } from './status.ts';
import { KIND, upstreamCheckpoint } from './upstream-checkpoint.ts';

const LONG_WAIT_MS = 150_000;
const on = (name: string) => ({ nodeSelector: { 'kubernetes.io/hostname': name } });

describe('sources of usage', function () {
  this.timeout(300_000);
  const cluster = useCluster({ metricsServer: true, nodes: [node('fake'), node('real', { real: true })] });
  let recommender, measured;

  before(async function () {
    this.timeout(FETCH_TOOLS_TIMEOUT_MS);
    await tool('prometheus');
    recommender = await cluster.start('recommender', ['--recommender-interval=2s']);
  });

  describe('while they work', () => {
    concurrently({
      async 'metrics.k8s.io alone sizes pods on a real node'() {
        const ns = (measured = await cluster.namespace());
        // kwok serves the annotations through metrics-server. The recommender may not read them there.
        await ns.create(
          deployment('web', { usage: { cpu: '780m', memory: '380Mi' }, podSpec: on('real') }),
          vpa('web'),
        );
        await targetsBecome(ns, { app: BUSY }, 'web', LONG_WAIT_MS);
        assert.equal(await ns.condition('web', 'UsageUnavailable'), undefined);
      },

      async 'pods that all hang are not taken for idle ones'() {
        const ns = await cluster.namespace();
        await ns.create(deployment('web', { replicas: 1, podSpec: on('real') }));
        const [{ metadata }] = await ns.readyPods('web', 1);
        const setReady = (status) =>
          ns.patch(
            'Pod',
            `${metadata.name}/status`,
            { status: { conditions: [{ type: 'Ready', status }] } },
            'strategic-merge',
          );
        await setReady('False');
        const lastSampleStart = formatTime(Date.now() - 20 * MINUTE_MS);
        await ns.create(upstreamCheckpoint('web', { lastSampleStart }), vpa('web', addressedTo('hung')));
        const samplesOnceItSays = async (reason) => {
          const hung = await cluster.start('recommender', [
            '--recommender-name=hung',
            '--recommender-interval=2s',
          ]);
          await conditionBecomes(ns, 'UsageUnavailable', reason);
          await hung.stop();
          return (await ns.get(KIND, 'web-app')).status.totalSamplesCount;
        };
        await eventually(async () => (await ns.list('PodMetrics')).length > 0, { timeoutMs: LONG_WAIT_MS });
        assert.equal(await samplesOnceItSays('NoPodReady'), 2880);
        const { stderr } = await cluster.snug(['report', '-n', ns.name]);
        assert.match(stderr, /web \(NoPodReady\) may be out of date/);
        await setReady('True');
        await eventually(async () => assert.ok((await samplesOnceItSays(undefined)) > 2880));
      },

      async 'on a kwok node, an annotation wins and metrics fill in the other resource'() {
        const ns = await cluster.namespace();
        await ns.create(deployment('web', { usage: { cpu: '800m' }, podSpec: on('fake') }), vpa('web'));
        await targetsBecome(ns, { app: { cpu: BUSY.cpu, memory: IDLE.memory } }, 'web', LONG_WAIT_MS);
      },

      async 'a new VPA has that other resource at once, and not at the next pass'() {
        const ns = await cluster.namespace();
        await cluster.start('recommender', ['--recommender-name=hourly', '--recommender-interval=1h']);
        await ns.create(deployment('web', { usage: { cpu: '800m' }, podSpec: on('fake') }));
        await eventually(async () => (await ns.list('PodMetrics')).length > 0, { timeoutMs: LONG_WAIT_MS });
        await ns.create(vpa('web', addressedTo('hourly')));
        await targetsBecome(ns, { app: { cpu: BUSY.cpu, memory: IDLE.memory } });
      },

      async 'external metrics: by namespace, or by pod; an absent metric is not zero; a failure stays local'() {
        const all = await Promise.all(Array.from({ length: 6 }, () => cluster.namespace()));
        const [labelled, summed, broken, selective, halved, mislabelled] = all;
        const podNames = {};
        for (const ns of all) {
          // On a real node these annotations must not count.
          await ns.create(
            deployment('web', { usage: { cpu: '9', memory: '9Gi' }, podSpec: on('real') }),
            vpa('web', addressedTo('external')),
          );
          podNames[ns.name] = (await ns.readyPods('web')).map(({ metadata }) => metadata.name);
        }
        const selectorsByNamespace = { [labelled.name]: new Set(), [summed.name]: new Set() };
        const startMs = Date.now();
        const servedSeconds = new Set();
        const adapter = await startAdapter(cluster, (namespace, metric, selector) => {
          selectorsByNamespace[namespace]?.add(selector);
          if (namespace === labelled.name && metric === 'cpu') servedSeconds.add(formatTime(Date.now()));
          const item = (value: string, pod?: string, labels = {}) => ({
            metricLabels: { container: 'app', pod, ...labels },
            // Memory is never renewed, which must not make CPU look old.
            timestamp: formatTime(metric === 'cpu' ? Date.now() : startMs),
            value,
          });
          const each = (labels?, value = BUSY_USAGE[metric]) =>
            podNames[namespace].map((pod) => item(value, pod, labels));
          if (namespace === labelled.name)
            return [...each({ namespace }), ...each({ namespace: 'other' }, '9G')];
          if (namespace === selective.name) return selector ? [item(BUSY_USAGE[metric])] : 400;
          if (namespace === halved.name) return metric === 'cpu' ? each() : undefined;
          if (namespace === mislabelled.name) return each({ container: undefined });
          if (namespace === summed.name) return metric === 'cpu' ? [item(selector ? '800m' : '1600m')] : [];
          return undefined;
        });
        const flags = [
          '--use-external-metrics',
          '--external-metrics-cpu-metric=cpu',
          '--external-metrics-memory-metric=memory',
        ];
        const external = await cluster.start('recommender', [
          '--recommender-name=external',
          '--container-name-label=container',
          '--recommender-interval=1s',
          ...flags,
        ]);
        try {
          await targetsBecome(labelled, { app: BUSY }, 'web', LONG_WAIT_MS);
          await targetsBecome(summed, { app: { cpu: BUSY.cpu } });
          await targetsBecome(selective, { app: BUSY });
          await conditionBecomes(broken, 'RecommendationProvided', 'NoUsageYet');
          for (const [ns, message] of [
            [broken, /metric cpu answers with HTTP 500/],
            [halved, /metric memory answers with HTTP 500/],
            [summed, /metric memory has no values/],
            [mislabelled, /no label "container".*--container-name-label/],
          ])
            await eventually(async () =>
              assert.match((await ns.condition('web', 'UsageUnavailable')).message, message),
            );
          const containerPolicies = [{ containerName: '*', controlledResources: ['cpu'] }];
          await summed.patch('VPA', 'web', { spec: { resourcePolicy: { containerPolicies } } });
          await eventually(async () => !(await summed.condition('web', 'UsageUnavailable')));
          await eventually(() => servedSeconds.size >= 4);
          await external.stop();
          const { status } = await labelled.get('VerticalPodAutoscalerCheckpoint', 'web-app');
          assert.ok(status.totalSamplesCount > 4, `only ${status.totalSamplesCount} samples of two pods`);
          assert.deepEqual([...selectorsByNamespace[labelled.name]], [null]);
        } finally {
          await external.stop();
          await cluster.api.delete('APIService', 'v1beta1.external.metrics.k8s.io');
          adapter.close();
        }
      },

      async "Prometheus: nothing shrinks until a failed load has been retried, and then the target's own past counts"() {
        const ns = await cluster.namespace();
        const requests = { cpu: '3', memory: '3Gi' };
        await ns.create(
          deployment('web', { requests, usage: { cpu: '1m', memory: '1Mi' }, podSpec: on('fake') }),
          vpa('web', addressedTo('past')),
        );
        const port = await freePort();
        const prometheus = await startPrometheus(
          cluster.kwok.folder,
          port,
          // The peak lasts one minute, between two steps.
          cadvisorLines(ns.name, 'web-5d8f7c9b6d-x2x4z', 0.78, (minute) => (minute === 22 ? 380 : 10) * MIB) +
            cadvisorLines(ns.name, 'web-ui-5d8f7c9b6d-x2x4z', 30, () => 9000 * MIB) +
            cadvisorLines(ns.name, 'any-name', 0.78, () => 380 * MIB) +
            `up{job="kubernetes-pods",kubernetes_namespace="${ns.name}",kubernetes_pod_name="any-name",pod_label_example_com_app="canary"} 1 ${Date.now() - 2 * MINUTE_MS}\n`,
        );
        try {
          await prometheus.untilScraped(3);
          await prometheus.stop();
          const flags = [
            '--storage=prometheus',
            `--prometheus-address=http://127.0.0.1:${port}`,
            '--history-resolution=10m',
          ];
          const past = await cluster.start('recommender', [
            '--recommender-name=past',
            '--username=me',
            '--password=hunter2',
            ...flags,
          ]);
          await conditionBecomes(ns, 'FetchingHistory', 'HistoryNotLoaded');
          await targetsBecome(ns, { app: requests });

          prometheus.restart();
          await targetsBecome(ns, { app: BUSY }, 'web', LONG_WAIT_MS);
          assert.equal(await ns.condition('web', 'FetchingHistory'), undefined);

          // A custom kind's pods are known by their labels alone.
          const target = await createRollout(cluster, ns, 'canary', 'example.com/app=canary');
          await ns.create(vpa('canary', { target, ...addressedTo('past') }));
          await targetsBecome(ns, { app: BUSY }, 'canary');

          // So its history waits until it is there.
          await ns.create(vpa('late', { target: { ...target, name: 'late' }, ...addressedTo('past') }));
          await eventually(() => ns.condition('late', 'ConfigUnsupported'));
          await ns.delete('VerticalPodAutoscaler', 'canary');
          await createRollout(cluster, ns, 'late', 'example.com/app=canary');
          await targetsBecome(ns, { app: BUSY }, 'late');
          assert.ok(
            (await past.metric('vpa_recommender_prometheus_client_api_requests_count', { code: '200' })) >= 2,
          );
          await past.stop();
          assert.deepEqual(await ns.list('VerticalPodAutoscalerCheckpoint'), []);
          assert.doesNotMatch(past.output, /hunter2/);
        } finally {
          await prometheus.close();
        }
      },

      async 'Prometheus: history under names that no container has is warned of'() {
        const ns = await cluster.namespace();
        await ns.create(deployment('web', { podSpec: on('fake') }), vpa('web', addressedTo('mislabelled')));
        const port = await freePort();
        const lines = cadvisorLines(ns.name, 'web-5d8f7c9b6d-x2x4z', 0.78, () => 380 * MIB);
        const prometheus = await startPrometheus(
          mkdtempSync(join(cluster.kwok.folder, 'mislabelled-')),
          port,
          // This is how containerd fills the label that upstream reads by default.
          lines.replaceAll('name="app"', 'name="3f9c1e",container="app"'),
        );
        try {
          await prometheus.untilScraped(1);
          const mislabelled = await cluster.start('recommender', [
            '--recommender-name=mislabelled',
            '--storage=prometheus',
            `--prometheus-address=http://127.0.0.1:${port}`,
          ]);
          await mislabelled.waitForLine(/no present container.*3f9c1e.*--container-name-label/);
          await mislabelled.stop();
        } finally {
          await prometheus.close();
        }
      },

      async 'Prometheus: a history that is too large is set aside, and holds up no other'() {
        const ns = await cluster.namespace();
        const requests = { cpu: '3', memory: '3Gi' };
        const usage = { cpu: '1m', memory: '1Mi' };
        for (const name of ['web', 'small'])
          await ns.create(
            deployment(name, { requests, usage, podSpec: on('fake') }),
            vpa(name, addressedTo('large')),
          );
        const port = await freePort();
        const prometheus = await startPrometheus(
          mkdtempSync(join(cluster.kwok.folder, 'large-')),
          port,
          cadvisorLines(ns.name, 'web-5d8f7c9b6d-x2x4z', 0.78, () => 380 * MIB),
        );
        try {
          await prometheus.stop();
          prometheus.restart('--query.max-samples=5');
          await eventually(async () => {
            const answer = await fetch(
              `http://127.0.0.1:${port}/api/v1/query?query=container_memory_working_set_bytes[1h]`,
            );
            assert.match(await answer.text(), /too many samples/);
          });
          const flags = ['--storage=prometheus', `--prometheus-address=http://127.0.0.1:${port}`];
          const large = await cluster.start('recommender', ['--recommender-name=large', ...flags]);
          await large.waitForLine(/\/web.*too large to load/);
          await conditionBecomes(ns, 'FetchingHistory', 'HistoryNotLoaded');
          await targetsBecome(ns, { app: requests });
          await targetsBecome(ns, { app: { cpu: '25m', memory: '250Mi' } }, 'small');
          await large.stop();
        } finally {
          await prometheus.close();
        }
      },

      async 'Prometheus: a partial answer is no history, unless the flag accepts it'() {
        const ns = await cluster.namespace();
        const requests = { cpu: '3', memory: '3Gi' };
        await ns.create(
          deployment('web', { requests, usage: { cpu: '1m', memory: '1Mi' }, podSpec: on('fake') }),
          vpa('web', addressedTo('partial')),
        );
        const port = await freePort();
        const prometheus = await startPrometheus(
          mkdtempSync(join(cluster.kwok.folder, 'partial-')),
          port,
          cadvisorLines(ns.name, 'web-5d8f7c9b6d-x2x4z', 0.78, () => 380 * MIB),
          // Nothing listens on this loopback port.
          { remote_read: [{ url: `http://127.0.0.1:${await freePort()}/read`, read_recent: true }] },
        );
        const flags = [
          '--recommender-name=partial',
          '--storage=prometheus',
          `--prometheus-address=http://127.0.0.1:${port}`,
        ];
        try {
          await prometheus.untilScraped(1);
          const strict = await cluster.start('recommender', flags);
          await strict.waitForLine(/may be partial.*--prometheus-accept-partial/);
          await conditionBecomes(ns, 'FetchingHistory', 'HistoryNotLoaded');
          await targetsBecome(ns, { app: requests });
          await strict.stop();
          const lenient = await cluster.start('recommender', [...flags, '--prometheus-accept-partial']);
          await targetsBecome(ns, { app: BUSY }, 'web', LONG_WAIT_MS);
          await lenient.stop();

          const labels = ['--container-pod-name-label=pod_name', '--container-name-label=name'];
          const report = ['report', '-n', ns.name, flags[2], ...labels];
          assert.equal((await cluster.snug(report)).code, 1);
          assert.equal((await cluster.snug([...report, '--prometheus-accept-partial'])).code, 0);
        } finally {
          await prometheus.close();
        }
      },
    });
  });

  describe('an outage of the metrics API', () => {
    it('is said, changes no figure, and is not taken for idleness', async () => {
      // Nothing listens on this loopback port.
      await cluster.api.patch('APIService', 'v1beta1.metrics.k8s.io', {
        spec: { service: { port: await freePort() } },
      });
      await conditionBecomes(measured, 'UsageUnavailable', 'MetricsApiFailing');
      const before = await entries(measured);

      const ns = await cluster.namespace();
      await ns.create(deployment('web', { podSpec: on('fake') }), vpa('web'));
      await conditionBecomes(ns, 'UsageUnavailable', 'MetricsApiFailing');
      await recommender.stop();
      await cluster.start('recommender', ['--recommender-interval=2s']);
      await conditionBecomes(measured, 'UsageUnavailable', 'MetricsApiFailing');
      assert.deepEqual([await entries(measured), await entries(ns)], [before, {}]);
    });
  });
});
