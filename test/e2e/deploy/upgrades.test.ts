import assert from 'node:assert/strict';
import { isReady, isTerminating } from '@snug/core/api';
import { Api, eventually, node, repositoryPath, run, tool, useCluster } from '../../support/index.ts';

// Its pods only seem to run, which is enough for the scheduler and the Deployment controller.
describe('upgrading the chart on two nodes', function () {
  this.timeout(120_000);
  const cluster = useCluster({ install: false, nodes: ['a', 'b'].map((name) => node(name, { real: true })) });

  async function upgrade(values: string): Promise<void> {
    const where = ['--namespace=snug', '--create-namespace', `--kubeconfig=${cluster.kubeconfig}`];
    const release = ['snug', repositoryPath('deploy'), `--set=${values}`];
    await run(await tool('helm'), ['upgrade', '--install', '--reuse-values', ...release, ...where]);
  }

  const untilRunning = (app: string, images: string[]) =>
    eventually(async () => {
      const pods = await new Api(cluster.api.connection, 'snug').list('Pod', `app=${app}`);
      assert.deepEqual(
        pods.filter((pod) => !isTerminating(pod)).map((pod) => isReady(pod) && pod.spec.containers[0].image),
        images,
      );
    });

  it('replaces a webhook that holds its port on every node', async () => {
    await upgrade('admission.hostNetwork=true,redis.networkPolicy=false,image.tag=old');
    await untilRunning('vpa-admission-controller', ['snug-vpa:old', 'snug-vpa:old']);
    await upgrade('image.tag=new');
    await untilRunning('vpa-admission-controller', ['snug-vpa:new', 'snug-vpa:new']);
  });

  it("keeps Redis's password when a value names the chart's own Secret", async () => {
    const secret = async () =>
      (await new Api(cluster.api.connection, 'snug').get('Secret', 'snug-redis')).data;
    await upgrade('image.tag=new');
    const before = await secret();
    await upgrade('redis.passwordSecret=snug-redis');
    assert.deepEqual(await secret(), before);
  });

  it('has the doctor see a rollout that is stuck behind Ready old pods', async () => {
    await upgrade('image.tag=new');
    await untilRunning('vpa-updater', ['snug-vpa:new']);
    await upgrade('updater.nodeSelector.pool=none');
    await eventually(async () =>
      assert.match(
        (await cluster.snug(['doctor'])).stdout,
        /problem +pods +snug\/vpa-updater still runs old pods.*no node takes it/,
      ),
    );
  });
});
