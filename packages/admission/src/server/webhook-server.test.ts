import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:https';
import { connect as connectPlain } from 'node:net';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { NO_GATES } from '@snug/core/api';
import { Registry } from '@snug/runtime/monitoring';
import { renewed } from '../certificates/renewal.ts';
import { createAdmissionMetrics } from '../metrics.ts';
import { createReviewer } from '../review/reviewer.ts';
import { createHandler, LARGEST_BODY_BYTES } from './exchange.ts';
import { tlsPolicy } from './tls-policy.ts';
import { WebhookServer } from './webhook-server.ts';

const POD_REVIEW = {
  uid: '1',
  resource: { group: '', resource: 'pods' },
  object: { metadata: {}, spec: {} },
};
const bodyOf = (review) => JSON.stringify({ request: review });

async function serve({ findWinner = async () => undefined, tls = {} } = {}) {
  const registry = new Registry();
  const metrics = createAdmissionMetrics(registry);
  const errors = [];
  const review = createReviewer(
    { targets: { findWinner }, gates: NO_GATES, metrics },
    { error: (fields) => errors.push(fields) },
  );
  const server = new WebhookServer(
    createHandler(review, metrics),
    tlsPolicy({ minVersion: 'tls1_2', ciphers: '', ...tls }),
    0,
  );
  await server.bind('127.0.0.1');
  const empty = { 'tls.crt': '', 'tls.key': '', 'ca.crt': '', 'ca.key': '' };
  const keyring = await renewed(empty, { hosts: ['127.0.0.1'], lifetimeMs: 60_000, nowMs: Date.now() });
  server.use({ cert: keyring['tls.crt'], key: keyring['tls.key'] });
  const address = { host: '127.0.0.1', port: server.port, rejectUnauthorized: false };
  const open = (options = {}) =>
    request({
      ...address,
      agent: false,
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      ...options,
    });
  const send = async (body, options?) => {
    const [response] = await once(open(options).end(body), 'response');
    return { code: response.statusCode, body: await text(response) };
  };
  return { server, registry, errors, address, open, send };
}

describe('the webhook server', () => {
  let webhook;
  afterEach(() => webhook.server.close());
  const expectAllowed = async (review, options?) =>
    assert.deepEqual(JSON.parse((await webhook.send(bodyOf(review), options)).body).response, {
      uid: '1',
      allowed: true,
    });

  it('understands a content type with a charset, and a review without a kind', async () => {
    webhook = await serve();
    await expectAllowed(POD_REVIEW, { headers: { 'content-type': 'Application/JSON; charset=utf-8' } });
    await expectAllowed({ uid: '1' });
    const exposed = await webhook.registry.metrics();
    assert.match(exposed, /vpa_admission_controller_admission_pods_total\{applied="false"\} 1/);
    assert.match(exposed, /admission_latency_seconds_count\{status="skipped",resource="unknown"\} 1/);
    for (const step of ['read_request', 'admit', 'build_response', 'write_response', 'total']) {
      assert.ok(
        exposed.includes(`vpa_admission_controller_execution_latency_seconds_count{step="${step}"} 2`),
        step,
      );
    }
  });

  it('lets a pod through on a failure of its own, and logs and counts that', async () => {
    webhook = await serve();
    await expectAllowed({ ...POD_REVIEW, object: null });
    assert.equal(webhook.errors.length, 1);
    assert.match(
      await webhook.registry.metrics(),
      /latency_seconds_count\{status="error",resource="Pod"\} 1/,
    );
  });

  for (const [name, code, body, options] of [
    ['a GET', 405, undefined, { method: 'GET' }],
    ['another content type', 415, '{}', { headers: { 'content-type': 'text/plain' } }],
    ['a body that is no JSON', 400, '{"request":'],
    ['null', 400, 'null'],
    ['a review without a request', 400, '{"kind":"AdmissionReview"}'],
    [
      'an announced oversize, unread',
      413,
      '',
      { headers: { 'content-type': 'application/json', 'content-length': LARGEST_BODY_BYTES + 1 } },
    ],
  ]) {
    it(`answers ${name} with ${code}, and carries on`, async () => {
      webhook = await serve();
      assert.equal((await webhook.send(body, options)).code, code);
      await expectAllowed(POD_REVIEW);
    });
  }

  it('stops reading a body that grows past the limit', async () => {
    webhook = await serve();
    const upload = webhook.open().on('error', () => {});
    upload.write(Buffer.alloc(LARGEST_BODY_BYTES + 1));
    assert.equal((await once(upload, 'response'))[0].statusCode, 413);
  });

  it('drops clients that stall in the handshake, the headers or the body, and serves others meanwhile', async () => {
    webhook = await serve();
    const stalled = [connectPlain(webhook.address), connect(webhook.address), connect(webhook.address)];
    stalled[1].write('POST / HTTP/1.1\r\nhost: a');
    stalled[2].write(
      'POST / HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\ncontent-length: 9\r\n\r\n{',
    );
    const heard = Promise.all(stalled.map((socket) => text(socket)));
    await expectAllowed(POD_REVIEW);
    assert.deepEqual(
      (await heard).map((answer) => answer.slice(0, 12)),
      ['', 'HTTP/1.1 408', 'HTTP/1.1 408'],
    );
  });

  it('finishes a review that is under way before it closes', async () => {
    let closed: Promise<void> | undefined;
    const findWinner = async () => {
      closed = webhook.server.close();
      await new Promise(setImmediate);
    };
    webhook = await serve({ findWinner });
    await expectAllowed(POD_REVIEW);
    await closed;
    await assert.rejects(webhook.send(''), { code: 'ECONNREFUSED' });
  });

  it('keeps to the least TLS version', async () => {
    webhook = await serve({ tls: { minVersion: 'tls1_3' } });
    await assert.rejects(webhook.send('', { maxVersion: 'TLSv1.2' }), /protocol version/);
    await expectAllowed(POD_REVIEW);
  });

  it('keeps to the TLS 1.2 ciphers given, and names those that it drops', async () => {
    const ciphers = 'TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384:TLS_RSA_WITH_RC4_128_SHA';
    webhook = await serve({ tls: { ciphers } });
    await expectAllowed(POD_REVIEW, { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-AES256-GCM-SHA384' });
    await assert.rejects(
      webhook.send('', { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-AES128-GCM-SHA256' }),
      /handshake failure/,
    );
    assert.deepEqual(tlsPolicy({ ciphers }).droppedCiphers, ['TLS_RSA_WITH_RC4_128_SHA']);
  });
});
