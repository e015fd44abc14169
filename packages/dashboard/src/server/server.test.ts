import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { serveDashboard } from './server.ts';

const PAGE_FOLDER = fileURLToPath(new URL('../../web', import.meta.url));
const USAGE = '/api/workloads/shop/web/usage';

describe("the dashboard's server", () => {
  let server;
  let written;
  const source = { overview: () => ({}), setUsage: async (...call) => void written.push(call) };
  before(async () => (server = await serveDashboard(source, 0, PAGE_FOLDER)));
  beforeEach(() => (written = []));
  after(() => server.close());

  async function send(method, path, headers = {}, body = '') {
    const [response] = await once(request(server.url, { method, path, headers }).end(body), 'response');
    return response.resume();
  }
  const put = (headers, body = '{"cpu":800}') =>
    send('PUT', USAGE, { 'content-type': 'application/json', ...headers }, body);

  it('serves its page under a policy that allows nothing from elsewhere', async () => {
    const { statusCode, headers } = await send('GET', '/');
    assert.equal(statusCode, 200);
    assert.match(headers['content-security-policy'], /^default-src 'none'.*frame-ancestors 'none'/);
  });

  it('sets usage for its own page', async () => {
    assert.equal((await put({ origin: server.url, 'sec-fetch-site': 'same-origin' })).statusCode, 200);
    assert.deepEqual(written, [['shop/web', { cpu: 800 }]]);
  });

  for (const [name, status, call] of [
    ['another origin', 403, () => put({ origin: 'http://elsewhere.test' })],
    ['another port of this machine', 403, () => put({ origin: 'http://127.0.0.1:1' })],
    ['a sandboxed frame', 403, () => put({ origin: 'null' })],
    [
      'another name for this machine',
      403,
      () => put({ host: 'localhost.elsewhere.test', origin: 'http://localhost.elsewhere.test' }),
    ],
    ['a read from another site', 403, () => send('GET', '/api/overview', { 'sec-fetch-site': 'cross-site' })],
    ['a preflight', 405, () => send('OPTIONS', USAGE)],
    ['any other write', 405, () => send('DELETE', '/api/workloads/shop/web')],
    ['a form', 415, () => put({ 'content-type': 'text/plain' })],
    ['a large body', 413, () => put({}, ' '.repeat(2000))],
    ['a body of unknown size', 411, () => put({ 'transfer-encoding': 'chunked' })],
    ['broken JSON', 400, () => put({}, '{')],
    ['null', 400, () => put({}, 'null')],
    ['negative usage', 400, () => put({}, '{"cpu":-1}')],
    ['an unknown resource', 400, () => put({}, '{"cpu":1,"gpu":1}')],
    ['a file outside the page', 404, () => send('GET', '/../package.json')],
  ]) {
    it(`refuses ${String(name)}`, async () => {
      assert.equal((await call()).statusCode, status);
      assert.deepEqual(written, []);
    });
  }

  it('names the cure for a taken port', async () => {
    const port = Number(new URL(server.url).port);
    await assert.rejects(serveDashboard(source, port, PAGE_FOLDER), /is taken.*--port/);
  });
});
