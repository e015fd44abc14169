import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { HOUR_MS } from '@snug/core/units';
import { hasStatusCode, KubeClient } from '@snug/kube';
import { listen } from '@snug/runtime';
import { issueAuthority, issueServing } from '../../support/index.ts';

const ANY_PORT = { host: '127.0.0.1', port: 0 };
const SOCKS_NO_LOGIN = Buffer.from([5, 0]);
const SOCKS_CONNECTED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);

describe('connections to an API server', () => {
  let folder, authority, serving, server, serverPort, connections, kube;
  const tunnel = (socket) => pipeline(socket, connect(serverPort, '127.0.0.1'), socket, () => {});
  const stalled = [];
  const proxies = {
    http: createHttpServer().on('connect', ({ url }, socket) => {
      socket.write(`HTTP/1.1 ${URL.canParse(`https://${url}`) ? '200 OK' : '400 Bad Request'}\r\n\r\n`);
      tunnel(socket);
    }),
    mute: createTcpServer((socket) => stalled.push(socket)),
    socks5: createTcpServer((socket) => {
      socket.once('data', () => {
        socket.write(SOCKS_NO_LOGIN);
        socket.once('data', () => socket.write(SOCKS_CONNECTED, () => tunnel(socket)));
      });
    }),
  };
  const issue = (issuer = authority) =>
    issueServing(issuer, ['127.0.0.1', 'fd00::1', 'api.invalid'], Date.now(), HOUR_MS);

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), 'snug-connections-'));
    authority = await issueAuthority(Date.now(), HOUR_MS);
    serving = await issue();
    const options = { ...serving, requestCert: true, rejectUnauthorized: false };
    server = createHttpsServer(options, ({ url, socket }, response) => {
      response.writeHead(url === '/expired' ? 401 : 200);
      response.end(JSON.stringify({ client: socket.getPeerCertificate().fingerprint256 }));
    }).on('connection', () => connections++);
    serverPort = await listen(server, ANY_PORT, 'port 0');
    for (const proxy of Object.values(proxies)) await listen(proxy, ANY_PORT, 'port 0');
  });
  afterEach(() => {
    kube.connection.close();
    server.closeAllConnections();
  });
  after(() => {
    for (const each of [server, ...Object.values(proxies)]) each.close();
    rmSync(folder, { recursive: true });
  });

  async function renewClientCertificate() {
    const { cert, key } = await issue();
    writeFileSync(join(folder, 'client.crt'), cert);
    writeFileSync(join(folder, 'client.key'), key);
    return { client: new X509Certificate(cert).fingerprint256 };
  }

  function open(scheme, { trusted = authority, ...settings } = {}) {
    const cluster = {
      server: `https://127.0.0.1:${serverPort}`,
      'certificate-authority-data': btoa(trusted.cert),
      'proxy-url': scheme && `${scheme}://127.0.0.1:${proxies[scheme].address().port}`,
      ...settings,
    };
    const config = {
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { 'client-certificate': 'client.crt', 'client-key': 'client.key' } }],
    };
    const kubeconfig = join(folder, 'kubeconfig');
    writeFileSync(kubeconfig, JSON.stringify(config));
    kube = KubeClient.connect({ kubeconfig });
    connections = 0;
  }

  it('trust a certificate that is no root, as an intermediate authority is', async () => {
    const identity = await renewClientCertificate();
    open(undefined, { trusted: serving });
    assert.deepEqual(await kube.request('GET', '/'), identity);
  });

  it('go through a proxy that is named by an IPv6 address', async () => {
    const identity = await renewClientCertificate();
    open(undefined, { 'proxy-url': `http://[::ffff:127.0.0.1]:${proxies.http.address().port}` });
    assert.deepEqual(await kube.request('GET', '/'), identity);
  });

  it('give up on a proxy that opens no tunnel', async () => {
    await renewClientCertificate();
    open(undefined, { 'proxy-url': `http://127.0.0.1:${proxies.mute.address().port}` });
    await assert.rejects(kube.request('GET', '/', { timeoutMs: 50 }), ({ cause }) =>
      /no answer within/.test(cause.message),
    );
    for (const socket of stalled) socket.destroy();
  }).timeout(30_000);

  for (const scheme of [undefined, 'http', 'socks5']) {
    describe(scheme ? `through a proxy that speaks ${scheme}` : 'without a proxy', () => {
      it('serve one call after another', async () => {
        const identity = await renewClientCertificate();
        open(scheme);
        for (let call = 0; call < 5; call++) assert.deepEqual(await kube.request('GET', '/'), identity);
        assert.equal(connections, 1);
      });

      it('are not used again once the client certificate has been renewed', async () => {
        await renewClientCertificate();
        open(scheme);
        await assert.rejects(kube.request('GET', '/expired'), (error) => hasStatusCode(error, 401));
        const renewed = await renewClientCertificate();
        assert.deepEqual(await kube.request('GET', '/'), renewed);
      });

      // Only a proxy leads from another address to this server.
      for (const settings of [
        { 'tls-server-name': 'other.invalid' },
        ...(scheme ? [{ server: 'https://127.0.0.2' }] : []),
      ]) {
        it(`refuse a certificate that does not name ${Object.values(settings)[0]}`, async () => {
          await renewClientCertificate();
          open(scheme, settings);
          await assert.rejects(
            kube.request('GET', '/'),
            ({ cause }) => cause.code === 'ERR_TLS_CERT_ALTNAME_INVALID',
          );
        });
      }

      for (const host of scheme ? ['api.invalid', '[fd00::1]'] : []) {
        it(`reach ${host}, which only the proxy can find`, async () => {
          const identity = await renewClientCertificate();
          open(scheme, { server: `https://${host}` });
          assert.deepEqual(await kube.request('GET', '/'), identity);
        });
      }

      it('refuse a server of another authority', async () => {
        await renewClientCertificate();
        open(scheme, { trusted: await issueAuthority(Date.now(), HOUR_MS) });
        await assert.rejects(
          kube.request('GET', '/'),
          ({ cause }) => cause.code === 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
        );
      });
    });
  }
});
