import assert from 'node:assert/strict';
import { deployment, eventually, PATIENT_WEBHOOK, useCluster, vpa } from '../../support/index.ts';
import { untilSeen } from '../admission/probes.ts';
import { BUSY, BUSY_USAGE, conditionBecomes, entries, targetsBecome } from '../recommender/status.ts';

async function untilRecommended(ns, updateMode) {
  const { metadata } = await ns.patch('VPA', 'web', { spec: { updatePolicy: { updateMode } } });
  await eventually(
    async () => (await ns.get('VPA', 'web')).status.observedGeneration === metadata.generation,
  );
}

describe('a container that is renamed in a rollout that sticks', function () {
  this.timeout(120_000);
  const cluster = useCluster();

  it('keeps its size in a pod that is made again, and leaves the status with its last pod', async () => {
    const [recommender] = await Promise.all([
      cluster.start('recommender'),
      cluster.start('admission', [PATIENT_WEBHOOK]),
    ]);
    const ns = await cluster.namespace();
    await ns.create(deployment('web', { usage: BUSY_USAGE }), vpa('web'));
    await targetsBecome(ns, { app: BUSY });
    await ns.patch('Deployment', 'web', [
      { op: 'replace', path: '/spec/template/spec/containers/0/name', value: 'server' },
      { op: 'add', path: '/spec/template/spec/nodeSelector', value: { pool: 'none' } },
    ]);
    await eventually(async () => (await ns.pods('web')).length === 3);
    // Its successor has only ever seen the new template.
    await recommender.stop();
    await cluster.start('recommender');
    await untilRecommended(ns, 'Off');
    assert.deepEqual(Object.keys(await entries(ns)), ['app']);

    // The quota holds open the moment in which no pod has the old name.
    await ns.addQuota({ pods: '1' }, { pods: '3' });
    const oldPods = async () =>
      (await ns.pods('web')).filter(({ spec }) => spec.containers[0].name === 'app');
    for (const pod of await oldPods()) await ns.delete('Pod', pod.metadata.name);
    await conditionBecomes(ns, 'NoPodsMatched', 'NoPodsMatched');
    await untilRecommended(ns, 'Initial');
    assert.deepEqual(Object.keys(await entries(ns)), ['app']);
    await untilSeen(cluster, ns, 'web');
    await ns.patch('ResourceQuota', 'compute', { spec: { hard: { pods: '9' } } });
    await eventually(async () =>
      assert.deepEqual(
        (await oldPods()).map(({ spec }) => spec.containers[0].resources.requests),
        [BUSY, BUSY],
      ),
    );

    await ns.patch('Deployment', 'web', [{ op: 'remove', path: '/spec/template/spec/nodeSelector' }]);
    await targetsBecome(ns, { server: BUSY });
  });
});
