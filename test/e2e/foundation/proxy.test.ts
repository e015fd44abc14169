import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { listen } from '@snug/runtime';
import { describeInOwnNetwork, freePort, useCluster } from '../../support/index.ts';

describeInOwnNetwork('a cluster that only a proxy can reach', import.meta.url, function () {
  const cluster = useCluster();
  const logins = new Set();
  const proxy = createServer().on('connect', (request, socket) => {
    logins.add(`${request.url} ${atob(request.headers['proxy-authorization']?.split(' ')[1] ?? '')}`);
    const server = connect(Number(new URL(cluster.kwok.server).port), '127.0.0.1');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, server, socket, () => {});
  });
  let address;

  before(
    async () => (address = `127.0.0.1:${await listen(proxy, { host: '127.0.0.1', port: 0 }, 'port 0')}`),
  );
  beforeEach(() => logins.clear());
  after(() => proxy.close());

  async function report(env, settings = {}) {
    const config = JSON.parse(readFileSync(await cluster.kubeconfigOf('vpa-updater'), 'utf8'));
    const far = { server: 'https://cluster.invalid:6443', 'tls-server-name': 'localhost' };
    Object.assign(config.clusters[0].cluster, far, settings);
    const KUBECONFIG = join(cluster.kwok.folder, 'far.kubeconfig');
    writeFileSync(KUBECONFIG, JSON.stringify(config));
    return cluster.snug(['report', '-A'], { KUBECONFIG, NO_PROXY: '', no_proxy: '', ...env });
  }

  it('is reached through HTTPS_PROXY, with its password', async () => {
    const { code, stderr } = await report({ HTTPS_PROXY: `http://me:p%40ss@${address}` });
    assert.equal(code, 0, stderr);
    assert.deepEqual([...logins], ['cluster.invalid:6443 me:p@ss']);
  });

  it("is reached through the kubeconfig's proxy first", async () => {
    const { code, stderr } = await report(
      { HTTPS_PROXY: 'ftp://unused' },
      { 'proxy-url': `http://${address}` },
    );
    assert.equal(code, 0, stderr);
  });

  it('is not reached when NO_PROXY names it', async () => {
    const { code, stderr } = await report({ HTTPS_PROXY: address, NO_PROXY: 'invalid' });
    assert.match(stderr, /Cannot reach .*cluster\.invalid/);
    assert.deepEqual([code, logins.size], [1, 0]);
  });

  it('names a proxy that is down, without its password', async () => {
    const down = `127.0.0.1:${await freePort()}`;
    const { stderr } = await report({ HTTPS_PROXY: `http://me:hunter2@${down}` });
    assert.ok(stderr.includes(`through the proxy ${down}`) && !stderr.includes('hunter2'), stderr);
  });
});
