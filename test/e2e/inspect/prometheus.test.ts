import assert from 'node:assert/strict';
import {
  deployment,
  eventually,
  FETCH_TOOLS_TIMEOUT_MS,
  freePort,
  pod as barePod,
  useCluster,
  vpa,
  workload,
} from '../../support/index.ts';
import { looseCrd, ownedBy } from '../../support/custom-kinds.ts';
import { startPrometheus } from '../recommender/stand-ins.ts';

const MIB = 2 ** 20;
const MINUTES = 40;

/** What cAdvisor would have said each minute until now, all in one scrape. */
function history(namespace, containers) {
  const nowMs = Date.now();
  return containers.flatMap(({ pod, name = 'app', cores, bytes }) =>
    ['container_cpu_usage_seconds_total', 'container_memory_working_set_bytes'].flatMap((metric, isMemory) =>
      Array.from({ length: MINUTES + 1 }, (_, minute) => {
        const value = isMemory ? bytes : cores * 60 * minute;
        const timeMs = nowMs - (MINUTES - minute) * 60_000;
        return `${metric}{namespace="${namespace}",pod="${pod}",container="${name}"} ${value} ${timeMs}\n`;
      }),
    ),
  );
}

describe('a report from Prometheus, with nothing installed in the cluster', () => {
  const cluster = useCluster({ install: false });
  let ns, custom, prometheus, address;

  before(async function () {
    this.timeout(FETCH_TOOLS_TIMEOUT_MS);
    ns = await cluster.namespace();
    const requests = { cpu: '2', memory: '1Gi' };
    await ns.create(deployment('web', { requests }), deployment('web-api', { replicas: 1, requests }));
    const [[pod]] = await Promise.all([ns.readyPods('web'), ns.readyPods('web-api', 1)]);
    const lines = history(ns.name, [
      { pod: pod.metadata.name, cores: 0.1, bytes: 100 * MIB },
      { pod: 'web-5d8f7c9b6d-x2x4z', cores: 0.8, bytes: 380 * MIB },
      { pod: 'web-5d8f7c9b6d-x2x4z', name: 'since-removed', cores: 3, bytes: MIB },
      { pod: 'web-ui-5d8f7c9b6d-x2x4z', cores: 30, bytes: MIB },
    ]);
    custom = await cluster.namespace();
    await cluster.api.create(looseCrd('example.com', 'v1', 'Rollout'));
    const rollout = await eventually(() =>
      custom.create({ apiVersion: 'example.com/v1', kind: 'Rollout', metadata: { name: 'shop' } }),
    );
    await custom.create(ownedBy(rollout, workload('ReplicaSet', 'blue', { replicas: 1, requests })));
    const plain = await custom.create({
      apiVersion: 'example.com/v1',
      kind: 'Rollout',
      metadata: { name: 'plain' },
    });
    await custom.create(ownedBy(plain, barePod('direct')));
    await custom.readyPods('blue', 1);
    lines.push(
      ...history(custom.name, [
        { pod: 'blue-x2x4z', cores: 0.8, bytes: MIB },
        { pod: 'shop-5d8f7c9b6d-x2x4z', cores: 0.1, bytes: 380 * MIB },
        { pod: 'shop-ui-5d8f7c9b6d-x2x4z', cores: 30, bytes: 9000 * MIB },
      ]),
    );
    const port = await freePort();
    address = `127.0.0.1:${port}`;
    prometheus = await startPrometheus(cluster.kwok.folder, port, lines.join(''));
    await prometheus.untilScraped(7);
  });
  after(() => prometheus?.close());

  const report = (...args) => cluster.snug(['report', '-n', ns.name, ...args]);

  it("recommends from a workload's present and past pods alone", async () => {
    const { stdout, stderr } = await report('--prometheus-address', address, '--json');
    assert.equal(stderr, '');
    const [web, api] = JSON.parse(stdout).workloads;
    assert.deepEqual(
      web.containers.map(({ name, target }) => [name, target]),
      [['app', { cpu: 920, memory: 476450463 }]],
    );
    assert.deepEqual([web.name, web.vpa, web.wasted.cpu, web.confidence], ['web', null, 2160, 'low']);
    assert.deepEqual([api.name, api.confidence, api.wasted.cpu], ['web-api', 'none', 0]);
  });

  it("knows a custom owner's pods by its own name, and by its present ReplicaSet's", async () => {
    const flags = ['--prometheus-address', address, '--json'];
    const { stdout, stderr } = await cluster.snug(['report', '-n', custom.name, ...flags]);
    assert.match(stderr, /^Not counted: pods that a Rollout owns directly/);
    assert.deepEqual(
      JSON.parse(stdout).workloads.map(({ name, containers }) => [name, containers[0].target]),
      [['shop', { cpu: 920, memory: 476450463 }]],
    );
  });

  it("writes patches, with the recommender's flags", async () => {
    const { stdout, stderr } = await report(
      '--prometheus-address',
      address,
      '-oyaml',
      '--recommendation-margin-fraction=0',
    );
    assert.match(stdout, /name: web\n[^]*cpu: 800m\n +memory: 396Mi\n$/);
    assert.match(stderr, /^No patch for Deployment\/web-api .*no recommendation/);
  });

  it('raises the memory of a container that was killed between two scrapes', async () => {
    const [{ metadata, status }] = await ns.readyPods('web');
    const terminated = { reason: 'OOMKilled', exitCode: 137, finishedAt: new Date().toISOString() };
    const containerStatuses = [
      { ...status.containerStatuses[0], restartCount: 1, lastState: { terminated } },
    ];
    await ns.patch('Pod', `${metadata.name}/status`, { status: { containerStatuses } });
    const { workloads } = JSON.parse((await report('--prometheus-address', address, '--json')).stdout);
    const { memory } = workloads.find(({ name }) => name === 'web').containers[0].target;
    assert.ok(memory >= 1228 * MIB, `${memory / MIB} MiB`);
  });

  it('says what to check when it finds no usage, or no CRDs', async () => {
    const mislabelled = await report('--prometheus-address', address, '--container-pod-name-label=pod_name');
    assert.equal(mislabelled.code, 1);
    assert.match(mislabelled.stderr, /has no usage for any of these workloads/);
    assert.match((await report()).stderr, /run `snug install`/);
  });

  it('fails when Prometheus has one resource alone', async () => {
    const { code, stderr } = await report('--prometheus-address', address, '--history-memory-metric=other');
    assert.match(stderr, /^Half the figures for Deployment \S+\/web: Prometheus has CPU but no memory/);
    assert.equal(code, 1);
  });

  it("keeps to the policy of a workload's VPA, once there is one", async () => {
    await cluster.snug(['install']);
    const containerPolicies = [
      { containerName: 'app', minAllowed: { memory: '3Gi' }, controlledResources: ['memory'] },
    ];
    await eventually(() => ns.create(vpa('any-name', { target: { name: 'web' }, containerPolicies })));
    const { code, stdout } = await report(
      '--prometheus-address',
      address,
      '-oyaml',
      '--history-cpu-metric=other',
    );
    assert.match(stdout, /requests:\n +memory: 3Gi\n$/);
    assert.equal(code, 0);
  });

  it('fails when the VPAs give no patch at all', async () => {
    const { code, stdout, stderr } = await report('-oyaml');
    assert.deepEqual([code, stdout, stderr.endsWith('There is no patch at all.\n')], [1, '', true]);
  });

  it('reports the others when one workload is too large for a query, and fails', async () => {
    await prometheus.stop();
    prometheus.restart('--query.max-samples=5');
    const { code, stdout, stderr } = await eventually(async () => {
      const outcome = await report('--prometheus-address', address, '--json');
      assert.match(outcome.stderr, /too many samples/);
      return outcome;
    });
    assert.match(stderr, /^No figures for Deployment \S+\/web: [^\n]*\n$/);
    const names = JSON.parse(stdout).workloads.map(({ name }) => name);
    assert.deepEqual([code, names], [1, ['web', 'web-api']]);
  });
});
