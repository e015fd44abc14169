import assert from 'node:assert/strict';
import { amountOf } from '@snug/core/units';
import { eventually, repositoryPath, useCluster } from '../../support/index.ts';
import { nodeNames, QUICK_SCANS } from './fixtures.ts';

const TIME_SCALE = '--time-scale=43200';
const PATIENT = { timeoutMs: 120_000, intervalMs: 500 };

describe('the node groups example', function () {
  this.timeout(300_000);
  const cluster = useCluster({ nodes: [] });

  it('adds a node before a pod outgrows its own, and removes it once the pods have shrunk', async () => {
    const ns = await cluster.namespace('shop');
    const example = repositoryPath('deploy', 'examples', 'node-groups');
    await cluster.kwok.kubectl(['apply', `--filename=${example}/groups.yaml`]);
    await cluster.kwok.kubectl(['apply', `--filename=${example}/shop.yaml`, '--namespace=shop']);
    const removals = [
      '--scale-down-unneeded-time=2s',
      '--scale-down-delay-after-add=0s',
      '--node-delete-delay-after-taint=1s',
    ];
    const [scaler] = await Promise.all([
      cluster.start('nodes', ['--cloud-provider=kwok', ...QUICK_SCANS, ...removals]),
      cluster.start('recommender', [TIME_SCALE]),
      cluster.start('admission'),
      cluster.start('updater', [TIME_SCALE]),
    ]);

    const podsAre = (pool: string, isRightSize: (millicores: number) => boolean) =>
      eventually(async () => {
        for (const { spec } of await ns.readyPods('shop')) {
          const { cpu } = spec.containers[0].resources.requests;
          assert.ok(
            spec.nodeName.startsWith(pool) && isRightSize(amountOf('cpu', cpu)),
            `${cpu} on ${spec.nodeName}`,
          );
        }
      }, PATIENT);
    const setUsage = (cpu: string) => cluster.snug(['usage', 'shop', '--namespace=shop', `--cpu=${cpu}`]);
    const podsThatWaited = async () =>
      new Set((await ns.events('FailedScheduling')).map(({ involvedObject }) => involvedObject.name));

    await podsAre('small', (millicores) => millicores < 500);
    const waitedForTheFirstNode = await podsThatWaited();

    // Held still, so that the wait can be seen.
    scaler.signal('SIGSTOP');
    assert.equal((await setUsage('3')).code, 0);
    await eventually(async () => {
      const { reason, message } = await ns.condition('shop', 'Settled');
      assert.equal(reason, 'WaitingForNode');
      assert.match(message, /large/);
    }, PATIENT);
    await podsAre('small', (millicores) => millicores < 2000);
    scaler.signal('SIGCONT');
    await podsAre('large', (millicores) => millicores > 3000);
    assert.equal(await scaler.metric('snug_nodes_added_total', { group: 'large' }), 1);

    assert.equal((await setUsage('200m')).code, 0);
    await podsAre('small', (millicores) => millicores < 1000);
    await eventually(async () => assert.deepEqual(await nodeNames(cluster, 'pool=large'), []), PATIENT);
    assert.equal((await nodeNames(cluster, 'pool=small')).length, 1);
    assert.deepEqual(await podsThatWaited(), waitedForTheFirstNode);
  });
});
