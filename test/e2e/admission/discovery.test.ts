import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { describeInOwnNetwork, eventually, useCluster } from '../../support/index.ts';
import { registeredWebhook, send, untilReachable } from './probes.ts';

// These exist only inside the test's own network namespace.
const HOST_ADDRESS = '198.51.100.7';
const ip = (command) => execFileSync('ip', command.split(' '));

describeInOwnNetwork('finding an address outside the cluster', import.meta.url, () => {
  before(() => ip(`address add ${HOST_ADDRESS}/32 dev lo`));
  const cluster = useCluster();
  afterEach(() => Promise.all(cluster.processes.map((process) => process.stop())));

  const start = (...flags) => cluster.start('admission', flags, { loopbackWebhook: false });
  const listeners = (port) =>
    execFileSync('ss', ['-Hltn', `sport = :${port}`], { encoding: 'utf8' })
      .trim()
      .split('\n')
      .map((line) => line.split(/\s+/)[3]);

  async function expectAt(admission, host) {
    const address = `${host}:${admission.webhookPort}`;
    await eventually(async () => {
      assert.equal((await registeredWebhook(cluster)).clientConfig.url, `https://${address}`);
      assert.deepEqual(listeners(admission.webhookPort), [address]);
    });
    await untilReachable(cluster);
  }

  it('takes loopback when the API server reaches it, and listens nowhere else', async () => {
    await expectAt(await start(), '127.0.0.1');
  });

  it("moves to the host's own address when loopback leads nowhere, as from a container", async () => {
    ip('rule add priority 10 to 127.0.0.1 ipproto tcp dport 8443 prohibit');
    ip('rule add priority 20 lookup local');
    ip('rule del priority 0');
    const admission = Object.assign(await start('--port=8443'), { webhookPort: 8443 });
    await expectAt(admission, HOST_ADDRESS);
  });

  it('says so when the address that it was given is not reached', async () => {
    const admission = await start(
      '--register-by-url',
      `--webhook-address=https://${HOST_ADDRESS}`,
      '--webhook-port=1',
    );
    await admission.waitForLine(/not known to be reachable/);
  });

  it("registers upstream's Service, with a certificate for its name", async () => {
    const admission = await start(
      '--webhook-service=vpa-webhook',
      '--ignored-vpa-object-namespaces=kube-system',
    );
    const { clientConfig, namespaceSelector } = await registeredWebhook(cluster);
    assert.deepEqual(clientConfig.service, { namespace: 'kube-system', name: 'vpa-webhook', port: 443 });
    assert.deepEqual(namespaceSelector.matchExpressions, [
      { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['kube-system'] },
    ]);
    const ca = Buffer.from(clientConfig.caBundle, 'base64');
    const verified = {
      host: HOST_ADDRESS,
      servername: 'vpa-webhook.kube-system.svc',
      ca,
      rejectUnauthorized: true,
    };
    assert.equal((await send(admission.webhookPort, verified)).code, 400);
  });
});
