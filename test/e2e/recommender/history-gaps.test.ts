import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { MIB } from '@snug/core/units';
import {
  deployment,
  eventually,
  FETCH_TOOLS_TIMEOUT_MS,
  freePort,
  tool,
  useCluster,
  vpa,
} from '../../support/index.ts';
import { cadvisorLines, startPrometheus } from './stand-ins.ts';
import { IDLE, targetsBecome } from './status.ts';

describe('an answer from Prometheus that lacks a resource, or the pods', function () {
  this.timeout(120_000);
  const cluster = useCluster();
  before(async function () {
    this.timeout(FETCH_TOOLS_TIMEOUT_MS);
    await tool('prometheus');
  });

  it('lets nothing shrink for a day, and fails a gate on waste', async () => {
    const ns = await cluster.namespace();
    const requests = { cpu: '3', memory: '3Gi' };
    await ns.create(deployment('web', { requests, usage: { cpu: '1m', memory: '1Mi' } }), vpa('web'));
    const port = await freePort();
    const prometheus = await startPrometheus(
      cluster.kwok.folder,
      port,
      cadvisorLines(ns.name, 'web-5d8f7c9b6d-x2x4z', 0.78, () => 380 * MIB),
    );
    const flags = ['--storage=prometheus', `--prometheus-address=http://127.0.0.1:${port}`];
    try {
      await prometheus.untilScraped(1);
      for (const [flag, cause] of [
        ['--history-resolution=1m', /memory but no CPU/],
        ['--prometheus-cadvisor-job-name=other', /no history of these containers/],
      ]) {
        const misled = await cluster.start('recommender', [...flags, flag]);
        await eventually(async () =>
          assert.match((await ns.condition('web', 'FetchingHistory')).message, cause),
        );
        await targetsBecome(ns, { app: requests });
        await misled.stop();
      }
      const { code, stderr } = await cluster.snug(['report', '-n', ns.name, '--fail-over=30%']);
      assert.deepEqual([code, /waste of \S+\/web is unknown/.test(stderr)], [1, true]);

      const hurried = ['--prometheus-cadvisor-job-name=other', '--time-scale=14400'];
      const later = await cluster.start('recommender', [...flags, ...hurried]);
      await later.waitForLine(/Nothing of this VPA shrinks for a day/);
      await targetsBecome(ns, { app: IDLE });
      await later.stop();
    } finally {
      await prometheus.close();
    }
  });

  it('holds a VPA whose history has become short or mixes clusters, and leaves the latter out of a report', async () => {
    const ns = await cluster.namespace();
    const requests = { cpu: '3', memory: '3Gi' };
    for (const name of ['web', 'twin'])
      await ns.create(deployment(name, { requests, usage: { cpu: '1m', memory: '1Mi' } }), vpa(name));
    await ns.recommend('web', { target: requests });
    await ns.patch('VPA', 'web/status', {
      status: { conditions: [{ type: 'LowConfidence', status: 'False' }] },
    });
    const [twin] = await ns.readyPods('twin');
    const lines = (pod, cores, labels = '') =>
      cadvisorLines(ns.name, pod, cores, () => 380 * MIB).replaceAll('{', `{${labels}`);
    const port = await freePort();
    const prometheus = await startPrometheus(
      mkdtempSync(join(cluster.kwok.folder, 'short-')),
      port,
      lines('web-5d8f7c9b6d-x2x4z', 0.78) +
        lines(twin.metadata.name, 0.78, 'k8s_cluster_name="prod",') +
        lines('twin-5d8f7c9b6d-x2x4z', 9, 'k8s_cluster_name="dev",'),
    );
    const address = `--prometheus-address=http://127.0.0.1:${port}`;
    const MIXED = /mixes clusters.* k8s_cluster_name="prod"/;
    try {
      await prometheus.untilScraped(3);
      const recommender = await cluster.start('recommender', [
        '--storage=prometheus',
        address,
        '--history-resolution=5m',
      ]);
      for (const [name, cause] of [
        ['web', /less history of container app/],
        ['twin', MIXED],
      ]) {
        await eventually(async () =>
          assert.match((await ns.condition(name, 'FetchingHistory')).message, cause),
        );
        await targetsBecome(ns, { app: requests }, name);
      }
      await recommender.stop();

      const report = (...more) =>
        cluster.snug([
          'report',
          '-n',
          ns.name,
          address,
          '--container-pod-name-label=pod_name',
          '--container-name-label=name',
          ...more,
        ]);
      const { code, stderr } = await report();
      assert.deepEqual([code, MIXED.test(stderr)], [1, true]);
      assert.equal((await report('--prometheus-label-filter=k8s_cluster_name=~".*"')).code, 0);
    } finally {
      await prometheus.close();
    }
  });
});
