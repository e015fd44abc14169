import assert from 'node:assert/strict';
import { deployment, PATIENT_WEBHOOK, useCluster, vpa } from '../../support/index.ts';
import { untilSeen } from '../admission/probes.ts';
import { IDLE, targetsBecome } from '../recommender/status.ts';
import { Scene } from '../updater/scene.ts';

describe('a VPA that is pointed at another workload', function () {
  this.timeout(120_000);
  const cluster = useCluster();
  const LARGE = { cpu: '1', memory: '3Gi' };

  it("gives neither new nor running pods the old one's size, though no recommender has seen that yet", async () => {
    const [recommender] = await Promise.all([
      cluster.start('recommender'),
      cluster.start('admission', [PATIENT_WEBHOOK]),
    ]);
    const scene = new Scene(await cluster.namespace());
    const { ns } = scene;
    await ns.create(deployment('old'), vpa('web', { target: { kind: 'Deployment', name: 'old' } }));
    await targetsBecome(ns, { app: IDLE });
    await recommender.stop();

    await ns.patch('VPA', 'web', { spec: { targetRef: { name: 'web' } } });
    await untilSeen(cluster, ns, 'web');
    await ns.create(deployment('web', { requests: LARGE }));
    await ns.readyPods('web');
    assert.deepEqual(await ns.requests('web'), [LARGE, LARGE]);

    await scene.record(cluster);
    await cluster.start('updater');
    await scene.says('AwaitingRecommendation');
    assert.equal(await scene.replacements(), 0);
    await cluster.start('recommender');
    await targetsBecome(ns, { app: IDLE });
    assert.equal((await ns.get('VPA', 'web')).status.targetName, 'web');
  });
});
