import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import {
  concurrently,
  deployment,
  eventually,
  PATIENT_WEBHOOK,
  pod,
  useCluster,
  vpa,
} from '../../support/index.ts';
import { eventAbout, kwokMaps, moreScans, nodeNames, poolNode, QUICK_REMOVALS } from './fixtures.ts';

// A node that was ordered stands empty between the eviction and the replacement's scheduling.
const TIME_TO_SCHEDULE = '--scale-down-unneeded-time=8s';

function nodeOf(name: string, pool: string, cpu: string, sizes: { min?: number; max?: number }) {
  const made = poolNode(name, pool, sizes);
  made.status.allocatable.cpu = cpu;
  made.metadata.labels.team = pool.split('-')[0];
  return made;
}

describe('snug nodes beside the updater and admission', function () {
  this.timeout(180_000);
  const cluster = useCluster({ nodes: [] });
  const templates = [
    nodeOf('small', 'capped-small', '2', { min: 1 }),
    nodeOf('large', 'capped-large', '8', { max: 1 }),
    poolNode('quota', 'quota', { min: 1 }),
  ];
  const { maps, env } = kwokMaps('pools', stringify(templates));
  let scaler;

  before(async () => {
    await cluster.api.create(...maps);
    [scaler] = await Promise.all([
      cluster.start('nodes', ['--cloud-provider=kwok', ...QUICK_REMOVALS, TIME_TO_SCHEDULE], { env }),
      cluster.start('admission', [PATIENT_WEBHOOK]),
      cluster.start('updater'),
    ]);
  });

  concurrently({
    async 'keeps the node that it added for a replacement, though its group can add no other'() {
      const ns = await cluster.namespace();
      await ns.create(
        deployment('web', { replicas: 1, podSpec: { nodeSelector: { team: 'capped' } } }),
        vpa('web', { updatePolicy: { minReplicas: 1 } }),
      );
      await ns.readyPods('web', 1);
      await ns.recommend('web', { target: { cpu: '3' } });
      await eventAbout(cluster.api, 'capped-large', 'NodeNeeded', /nowhere else to go/);
      await moreScans(scaler);
      assert.deepEqual(await ns.requests('web'), [{ cpu: '3' }]);
      assert.equal(await scaler.metric('snug_nodes_added_total', { group: 'capped-large' }), 1);
    },

    async 'drains no pod that a quota would starve of memory'() {
      const ns = await cluster.namespace();
      const podSpec = { nodeSelector: { pool: 'quota' } };
      await ns.create(
        poolNode('quota-idle', 'quota'),
        deployment('web', { replicas: 1, requests: { memory: '256Mi' }, podSpec }),
        vpa('web', { updatePolicy: { minReplicas: 1 } }),
      );
      await ns.recommend('web', { target: { memory: '3Gi' } });
      const hasItsMemory = async () => assert.deepEqual(await ns.requests('web'), [{ memory: '3Gi' }]);
      await eventually(hasItsMemory);
      await ns.readyPods('web', 1);
      await ns.addQuota({ 'requests.memory': '4Gi' }, { 'requests.memory': '3Gi' });
      const other = await cluster.namespace();
      await other.create(
        pod('busy', { requests: { cpu: '3' }, podSpec: { nodeName: 'quota-busy' } }),
        poolNode('quota-busy', 'quota'),
      );
      await eventAbout(cluster.api, 'quota-idle', 'NodeBlockedByPod', /would come back with 1Gi/);
      await hasItsMemory();

      await ns.patch('ResourceQuota', 'compute', { spec: { hard: { 'requests.memory': '6Gi' } } });
      await eventually(async () => assert.deepEqual(await nodeNames(cluster, 'pool=quota'), ['quota-busy']));
      await ns.readyPods('web', 1);
      await hasItsMemory();
    },
  });
});
