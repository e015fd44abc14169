import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { listen } from '@snug/runtime';
import { hasStatusCode } from './api-error.ts';
import { KubeClient } from './client.ts';
import { Connection } from './connection.ts';
import { API } from './resources.ts';

describe('a call to a server in trouble', () => {
  const server = createServer((request, response) => {
    const count = ++calls;
    if (request.url.endsWith('/stalls')) response.writeHead(200).write('{');
    if (request.url.endsWith('/well')) response.end('{}');
    if (request.url.endsWith('/overloaded')) response.writeHead(503, { 'retry-after': '120' }).end('{}');
    if (request.url.endsWith('/starting'))
      response.writeHead(count === 1 ? 503 : 200, { 'retry-after': '5' }).end('{}');
    if (request.url.includes('/nodes?'))
      response
        .writeHead(count === 2 ? 429 : 200, { 'retry-after': '10' })
        .end(JSON.stringify({ metadata: { continue: count === 1 ? 'next' : '' }, items: [count] }));
    if (request.url.includes('/throttled'))
      response
        .writeHead(count === 1 ? 429 : 200, { 'retry-after': '1' })
        .end(count === 1 ? 'Too many requests\n' : '{}');
  });
  let kube, get, calls;
  beforeEach(() => (calls = 0));

  before(async () => {
    const port = await listen(server, { host: '127.0.0.1', port: 0 }, 'port 0');
    const config = new KubeConfig();
    config.loadFromClusterAndUser({ name: 'test', server: `http://127.0.0.1:${port}` }, { name: 'test' });
    kube = new KubeClient(new Connection(config));
    get = (name, timeoutMs) => kube.get(API.nodes, { name }, { timeoutMs });
  });
  after(() => server.close().closeAllConnections());

  it('keeps its place in a list through a long wait', async () =>
    assert.deepEqual(await kube.list(API.nodes), [1, 3]));

  it('gives up when no answer comes', () =>
    assert.rejects(get('mute', 50), (error) => /no answer within/.test(error.cause.message)));

  it('gives up when the answer stops halfway', () =>
    assert.rejects(get('stalls', 200), /aborted|Cannot reach/));

  it('asks again when the server says so', async () => {
    assert.deepEqual([await get('throttled'), calls], [{}, 2]);
  });

  it('reads again from a server that is starting', async () => {
    assert.deepEqual([await get('starting'), calls], [{}, 2]);
  });

  it('leaves a server alone that asks for a long pause', async () => {
    await assert.rejects(get('overloaded'), { code: 503 });
    assert.equal(calls, 1);
  });

  it('uses none of the idle connections again once one has gone silent', async () => {
    await Promise.all(['well', 'well', 'well'].map((name) => get(name)));
    await assert.rejects(get('mute', 50));
    let isFresh = false;
    server.once('connection', () => (isFresh = true));
    await get('well');
    assert.ok(isFresh);
  });

  it('sends no write whose Lease was lost during the login', async () => {
    let isHeld = true;
    const write = kube.request('PATCH', '/well', { body: {}, mayWrite: () => isHeld });
    isHeld = false;
    await assert.rejects(write, /not sent/);
  });

  it('writes to a starting server once', () =>
    assert.rejects(kube.patch(API.nodes, { name: 'starting' }, {}), (error) => hasStatusCode(error, 503)));

  it("repeats the patch of a pod's annotations", async () => {
    await kube.patch(API.pods, { namespace: 'shop', name: 'throttled' }, {});
    assert.equal(calls, 2);
  });

  it('repeats no eviction', () =>
    assert.rejects(
      kube.post(API.pods, { namespace: 'shop', name: 'throttled' }, {}, { subresource: 'eviction' }),
      {
        code: 429,
      },
    ));

  it('repeats no write once the Lease is lost', () =>
    assert.rejects(
      kube.patch(API.nodes, { name: 'throttled' }, {}, { mayWrite: () => calls === 0 }),
      /not sent/,
    ));

  it('reads a refusal in plain text, whose delay is longer than the call may take', () =>
    assert.rejects(
      get('throttled', 1000),
      (error) =>
        hasStatusCode(error, 429) &&
        error.retryAfterMs === 1000 &&
        error.message.endsWith('Too many requests'),
    ));
});
