import assert from 'node:assert/strict';
import {
  Api,
  concurrently,
  deployment,
  eventually,
  node,
  PATIENT_WEBHOOK,
  pod,
  useCluster,
  vpa,
} from '../../support/index.ts';
import { untilSeen } from '../admission/probes.ts';
import { on, pool, Scene } from './scene.ts';

const GATE = '--feature-gates=CPUStartupBoost=true';
const startupBoost = { cpu: { type: 'Factor', factor: 3, durationSeconds: 3600 } };

describe('a startup boost that no node has room for', function () {
  this.timeout(120_000);
  const cluster = useCluster();
  before(async () => {
    await cluster.start('admission', [GATE, '--max-allowed-cpu-boost=1500m', PATIENT_WEBHOOK]);
    await eventually(() =>
      new Api(cluster.api.connection, 'kube-system').get('Lease', 'vpa-admission-controller'),
    );
    // It learns of the gate and the cap from admission.
    await cluster.start('updater', ['--replacement-timeout=20s']);
    await cluster.start('kubelet', ['--restart-backoff=1m']);
  });

  /** One core is free, where the boost asks for one and a half. */
  async function crowded(name: string) {
    await cluster.api.create(node(name, pool(name, '2')));
    const ns = await cluster.namespace();
    await ns.create(pod('filler', { requests: { cpu: '1' }, podSpec: on(name) }));
    await ns.readyPods('filler', 1);
    return ns;
  }

  concurrently({
    async 'is given up, even in mode Off, so that the pod starts'() {
      const ns = await crowded('new');
      await ns.create(vpa('web', { mode: 'Off', spec: { startupBoost } }));
      await untilSeen(cluster, ns, 'web');
      await ns.create(deployment('web', { replicas: 1, requests: { cpu: '500m' }, podSpec: on('new') }));
      await eventually(async () => assert.deepEqual(await ns.requests('web'), [{ cpu: '1500m' }]));
      const [{ metadata }] = await ns.pods('web');
      const [started] = await ns.readyPods('web', 1);
      assert.deepEqual([started.metadata.uid, await ns.requests('web')], [metadata.uid, [{ cpu: '500m' }]]);
    },

    async 'stops the eviction of a healthy pod, at the size that admission caps it to'() {
      const ns = await crowded('healthy');
      await ns.create(deployment('web', { replicas: 1, podSpec: on('healthy') }));
      await ns.readyPods('web', 1);
      await ns.create(vpa('web', { updatePolicy: { minReplicas: 1 }, spec: { startupBoost } }));
      await ns.recommend('web', { target: { cpu: '900m' } });
      await new Scene(ns).says('NoRoom', /with its startup boost/);
      await ns.delete('Pod', 'filler');
      await eventually(async () => assert.deepEqual(await ns.requests('web'), [{ cpu: '1500m' }]));
    },

    async 'is foreseen with its cap'() {
      await cluster.api.create(node('capped', pool('capped', '4')));
      const objects = [
        pod('filler', { requests: { cpu: '2' }, podSpec: on('capped') }),
        deployment('web', { replicas: 1, podSpec: on('capped') }),
      ];
      const scene = await Scene.open(cluster, {
        objects,
        workload: { replicas: 1 },
        vpa: { updatePolicy: { minReplicas: 1 }, spec: { startupBoost } },
      });
      await scene.ns.readyPods('filler', 1);
      await scene.recommend({ cpu: '900m' });
      await eventually(async () => assert.deepEqual(await scene.cpus(), ['1500m']));
    },

    async 'holds up no rescue of a Pending pod'() {
      const ns = await crowded('pending');
      await ns.create(deployment('web', { replicas: 1, requests: { cpu: '1200m' }, podSpec: on('pending') }));
      await eventually(async () => (await ns.pods('web')).length === 1);
      await ns.create(vpa('web', { updatePolicy: { minReplicas: 1 }, spec: { startupBoost } }));
      await ns.recommend('web', { target: { cpu: '500m' } });
      await ns.readyPods('web', 1);
      assert.deepEqual(await ns.requests('web'), [{ cpu: '500m' }]);
    },

    async 'holds up no cure of OOM kills'() {
      const ns = await crowded('killed');
      const sizes = { requests: { cpu: '500m', memory: '100Mi' }, limits: { memory: '100Mi' } };
      await ns.create(
        deployment('web', { replicas: 1, ...sizes, usage: { memory: '200Mi' }, podSpec: on('killed') }),
      );
      await eventually(async () => {
        const [{ status }] = await ns.pods('web');
        assert.equal(status.containerStatuses[0].state.waiting.reason, 'CrashLoopBackOff');
      });
      await ns.create(vpa('web', { updatePolicy: { minReplicas: 1 }, spec: { startupBoost } }));
      const target = { cpu: '500m', memory: '300Mi' };
      await ns.recommend('web', { target });
      await eventually(async () => assert.deepEqual(await ns.requests('web'), [target]));
      await ns.readyPods('web', 1);
    },
  });
});
