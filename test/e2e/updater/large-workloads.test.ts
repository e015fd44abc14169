import assert from 'node:assert/strict';
import { eventually, node, PATIENT_WEBHOOK, useCluster, type SnugProcess } from '../../support/index.ts';
import { serverMetric } from '../../support/server-metrics.ts';
import { untilSeen } from '../admission/probes.ts';
import { strandIn } from './rival-policies.ts';
import { Scene } from './scene.ts';

const REPLICAS = 200;
const TOLERATED = 20;
const DRY_RUN = /^apiserver_request_total\{.*dry_run="All".*resource="verticalpodautoscalers"/;

describe('the updater, with a workload that goes by a shortlist', function () {
  this.timeout(120_000);
  const cluster = useCluster({ nodes: [node('roomy', { cpu: '64', pods: 2 * REPLICAS })] });
  let updater: SnugProcess;
  let scene: Scene;
  before(async () => {
    const workload = { replicas: REPLICAS, requests: { cpu: '10m' } };
    [scene, updater] = await Promise.all([
      Scene.open(cluster, { workload, vpa: { mode: 'Off' } }),
      cluster.start('updater', ['--updater-interval=1h', `--eviction-tolerance=${TOLERATED / REPLICAS}`]),
      cluster.start('admission', [PATIENT_WEBHOOK]),
      cluster.start('kubelet'),
    ]);
  });

  const setMode = (updateMode) => scene.ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode } } });
  const appliedCpus = async () =>
    new Set(
      (await scene.ns.pods('web')).map(({ status }) => status.containerStatuses?.[0].resources?.requests.cpu),
    );
  const allRunAt = (cpu) => eventually(async () => assert.deepEqual(await appliedCpus(), new Set([cpu])));
  const dryRuns = () => serverMetric(cluster, DRY_RUN);

  it('resizes each pod once, though several share a turn', async () => {
    await allRunAt('10m');
    await scene.recommend({ cpu: '30m' });
    await setMode('InPlaceOrRecreate');
    await allRunAt('30m');
    await scene.says('UpToDate');
    const pods = await scene.ns.pods('web');
    assert.deepEqual([...new Set(pods.map(({ metadata }) => metadata.generation))], [2]);
    assert.equal(await scene.replacements(), 0);
    const marks = pods.map(({ metadata }) => metadata.annotations['snug.vpa/resized-at']);
    assert.ok(new Set(marks).size < REPLICAS, 'no two resizes began together');
  });

  it('evicts up to the tolerance, each pod after a dry run, when replacements do not start', async () => {
    await setMode('Initial');
    await scene.recommend({ cpu: '90m' });
    await untilSeen(cluster, scene.ns, 'web');
    // With one pod at the target, more than one may go at a time.
    await scene.ns.delete('Pod', (await scene.ns.pods('web'))[0].metadata.name);
    await eventually(async () => (await appliedCpus()).has('90m'));
    await strandIn(cluster, scene.ns, '90m');
    const dryRunsBefore = await dryRuns();
    await setMode('Recreate');
    await eventually(async () => (await scene.replacements()) >= TOLERATED);
    await scene.says('Updating', /Waiting for the new pod/);
    assert.equal(await updater.metric('vpa_updater_evicted_pods_total'), TOLERATED);
    assert.equal((await scene.disruption()).leastReady, REPLICAS - TOLERATED);
    assert.ok((await dryRuns()) - dryRunsBefore >= TOLERATED);
  });
});
