import assert from 'node:assert/strict';
import { API, KubeClient } from '@snug/kube';
import { Api, deployment, eventually, useCluster, vpa } from '../../support/index.ts';

describe('snug doctor and uninstall, away from the default setup', function () {
  this.timeout(120_000);
  const cluster = useCluster();

  async function doctor(check: string, env?: NodeJS.ProcessEnv): Promise<string> {
    const { findings } = JSON.parse((await cluster.snug(['doctor', '--json'], env)).stdout);
    return findings
      .filter((finding: any) => finding.check === check)
      .map(({ level, message, cure = '' }: any) => `${level}: ${message} ${cure}`)
      .join('\n');
  }

  it('says how much it may not check, and fails for that under --strict', async () => {
    await cluster.namespace('guest');
    const env = { KUBECONFIG: await cluster.kubeconfigOf('default', 'guest') };
    const { code, stdout } = await cluster.snug(['doctor'], env);
    assert.match(stdout, /No problems found, but 9 checks could not be made/);
    assert.equal(code, 0);
    assert.equal((await cluster.snug(['doctor', '--strict'], env)).code, 1);
  });

  it('does not blame the webhook for a user who may only read', async () => {
    await cluster.namespace('reader');
    const create = (...args: string[]) => cluster.kwok.kubectl(['create', ...args]);
    await create('clusterrole', 'reader', '--verb=get,list', '--resource=*.*');
    await create('clusterrolebinding', 'reader', '--clusterrole=reader', '--serviceaccount=reader:default');
    assert.match(
      await doctor('webhook', { KUBECONFIG: await cluster.kubeconfigOf('default', 'reader') }),
      /^note: Not checked: this kubeconfig may not create verticalpodautoscalers/,
    );
  });

  it('finds a missing webhook for a user who may test one namespace, and list no Deployments', async () => {
    const namespaces = [await cluster.namespace('mine'), await cluster.namespace('theirs')];
    for (const ns of namespaces) await ns.create(vpa('web', { mode: 'Off' }));
    const create = (...args: string[]) => cluster.kwok.kubectl(['create', ...args]);
    const [vpas, account] = ['verticalpodautoscalers', '--serviceaccount=mine:default'];
    await create(
      'clusterrole',
      'looker',
      '--verb=get,list',
      `--resource=${vpas},mutatingwebhookconfigurations`,
    );
    await create('clusterrolebinding', 'looker', '--clusterrole=looker', account);
    await create('role', 'maker', '--namespace=mine', '--verb=create', `--resource=${vpas}`);
    await create('rolebinding', 'maker', '--namespace=mine', '--role=maker', account);
    assert.match(
      await doctor('webhook', { KUBECONFIG: await cluster.kubeconfigOf('default', 'mine') }),
      /^problem: .* is missing.*\nnote: Not checked/,
    );
    for (const ns of namespaces) await ns.delete('VPA', 'web');
  });

  it("judges a recommender by its shards once they have taken the leader's place", async () => {
    await (await cluster.start('recommender', ['--leader-elect'])).stop();
    const sharded = await cluster.start('recommender', ['--sharding']);
    await sharded.waitForLine(/Took shards/);
    assert.match(await doctor('recommender'), /^ok/);

    await sharded.stop();
    await cluster.api.connection.send(
      'DELETE',
      await cluster.api.path('Lease', 'vpa-recommender-lease', 'kube-system'),
    );
    await eventually(async () => assert.match(await doctor('recommender'), /^problem: It has stopped/));
  });

  it('passes a recommender that is installed alone, while no VPA asks for more', async () => {
    await (await cluster.start('updater', ['--leader-elect'])).stop();
    await (await cluster.start('admission')).stop();
    const ns = await cluster.namespace();
    const containers = [{ name: 'recommender', image: 'snug-vpa', args: ['recommender'] }];
    await ns.create(deployment('vpa-recommender', { containers }), vpa('web', { mode: 'Off' }));
    assert.match(await doctor('webhook'), /^problem: .*kubectl delete mutatingwebhookconfiguration/);

    await cluster.api.delete('MutatingWebhookConfiguration', 'vpa-webhook-config');
    assert.match(await doctor('webhook'), /^ok/);
    assert.match(await doctor('updater'), /^ok/);

    await ns.patch('VPA', 'web', { spec: { startupBoost: { cpu: { type: 'Factor', factor: 2 } } } });
    assert.match(await doctor('webhook'), /^problem: .* is missing/);
    await ns.patch('VPA', 'web', { spec: { startupBoost: null, updatePolicy: { updateMode: 'Initial' } } });
    assert.match(await doctor('webhook'), /^problem: .* is missing/);
  });

  it("removes the Lease of a process that could not give it up, and keeps a running one's", async () => {
    const [recommender, updater] = await Promise.all([
      cluster.start('recommender', ['--leader-elect']),
      cluster.start('updater', ['--leader-elect']),
    ]);
    await Promise.all([recommender, updater].map((each) => each.waitForLine(/"msg":"Running"/)));
    await updater.kill();
    const { stdout } = await cluster.snug(['uninstall']);
    await recommender.stop();
    assert.match(stdout, /Lease kube-system\/vpa-updater deleted/);
    assert.doesNotMatch(stdout, /vpa-recommender-lease deleted/);
  });

  it('names the namespace that it was not told of', async () => {
    const { name } = await cluster.namespace();
    const kube = KubeClient.connect({ kubeconfig: cluster.kubeconfig, context: '' });
    await kube.create(API.leases, {
      metadata: { name: 'vpa-updater', namespace: name },
      spec: { leaseDurationSeconds: 15 },
    });
    assert.match((await cluster.snug(['uninstall'])).stdout, RegExp(`run this with --namespace ${name}`));
    assert.match((await cluster.snug(['uninstall', '-n', name])).stdout, /vpa-updater deleted/);
    assert.doesNotMatch((await cluster.snug(['uninstall'])).stdout, /also run in/);
  });

  it('names a Deployment that the removal has missed', async () => {
    const ns = await cluster.namespace();
    const containers = [{ name: 'updater', image: 'snug-vpa:0.1.0', args: ['updater'] }];
    await ns.create(deployment('vpa-updater', { containers }));
    assert.match(
      (await cluster.snug(['uninstall'])).stdout,
      RegExp(`still deployed: .*${ns.name}/vpa-updater`),
    );
    await ns.delete('Deployment', 'vpa-updater');
  });

  it('goes on when upstream registers its webhook meanwhile', async () => {
    await (await cluster.start('admission')).stop();
    const uninstalled = cluster.snug(['uninstall']);
    await eventually(() =>
      cluster.api.create({
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'MutatingWebhookConfiguration',
        metadata: { name: 'vpa-webhook-config' },
      }),
    );
    const { code, stdout, stderr } = await uninstalled;
    assert.equal(code, 0, stderr);
    assert.match(stdout, /snug-webhook-tls deleted.*stays, because Snug did not write it/s);
  });

  it("keeps a running upstream's registration, though a last pod of Snug's has edited it", async () => {
    const registration = ['MutatingWebhookConfiguration', 'vpa-webhook-config'] as const;
    await cluster.api.patch(...registration, { metadata: { labels: { by: 'upstream' } } });
    const home = new Api(cluster.api.connection, 'kube-system');
    const admission = await cluster.start('admission');
    // It is healthy a moment before its first heartbeat.
    await eventually(() => home.get('Lease', 'vpa-admission-controller'));
    await admission.stop();
    const renewTime = () => new Date().toISOString().replace('Z', '000Z');
    // The times of writes are in whole seconds.
    await eventually(async () => {
      const spec = { holderIdentity: 'upstream', renewTime: renewTime() };
      await home.patch('Lease', 'vpa-admission-controller', { spec });
      assert.match((await cluster.snug(['uninstall', '--dry-run'])).stdout, /vpa-webhook-config stays/);
    });
  });
});
