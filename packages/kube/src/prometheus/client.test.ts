import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from '@snug/runtime';
import { TooLargeError, TooSlowError } from './answer.ts';
import { PrometheusClient } from './client.ts';

const EMPTY = '{"status":"success","data":{"result":[]}}';

describe('the Prometheus client', () => {
  let server, host, requests, answer;

  before(async () => {
    const serve = async (request, response) => {
      requests.push({
        url: request.url,
        authorization: request.headers.authorization,
        tenant: request.headers['x-scope-orgid'],
        form: new URLSearchParams(await text(request)),
      });
      const given = typeof answer === 'function' ? answer(requests.at(-1).form) : answer;
      if (given) response.writeHead(given[0], { location: '/elsewhere?token=1', ...given[2] }).end(given[1]);
    };
    server = createServer((request, response) => void serve(request, response));
    host = `127.0.0.1:${await listen(server, { host: '127.0.0.1', port: 0 }, 'the server')}`;
  });
  beforeEach(() => ([requests, answer] = [[], [200, EMPTY]]));
  after(() => server.close().closeAllConnections());

  it('keeps a path prefix, and sends the credentials of the URL without ever showing them', async () => {
    const client = new PrometheusClient({ address: ` http://me:p%40ss@${host}/prom/ ` });
    await client.query('up', 0);
    assert.deepEqual(
      [requests[0].url, requests[0].authorization],
      ['/prom/api/v1/query', `Basic ${btoa('me:p@ss')}`],
    );
    assert.equal(client.name, `http://${host}/prom`);
  });

  it('reads a long range in parts that neither overlap nor leave a gap, with a fresh token each', async () => {
    const client = new PrometheusClient({ address: host, bearerToken: () => `token-${requests.length}\n` });
    await client.queryRange('up', { startMs: 0, endMs: 15_000_000, stepMs: 1000 });
    const parts = requests.map(({ form, authorization }) => [
      form.get('start'),
      form.get('end'),
      authorization,
    ]);
    assert.deepEqual(parts, [
      ['0', '9999', 'Bearer token-0'],
      ['10000', '15000', 'Bearer token-1'],
    ]);
  });

  it('leaves out values that are no numbers', async () => {
    answer = [200, '{"data":{"result":[{"metric":{"a":"b"},"values":[[1.5,"2"],[2,"NaN"],[3,"+Inf"]]}]}}'];
    assert.deepEqual(await new PrometheusClient({ address: host }).query('up', 0), [
      { labels: { a: 'b' }, points: [[1500, 2]] },
    ]);
  });

  it('tells of an answer that may be partial, and not of remarks on the query', async () => {
    const told = [];
    const client = new PrometheusClient({ address: host, onPartialAnswer: (warning) => told.push(warning) });
    for (const warning of ['PromQL info: metric might not be a counter', 'remote_read: connection refused']) {
      answer = [200, JSON.stringify({ data: { result: [] }, warnings: [warning] })];
      await client.query('up', 0);
    }
    assert.deepEqual(told, ["Prometheus's answer may be partial: remote_read: connection refused"]);
  });

  it("takes VictoriaMetrics' mark for a partial answer", async () => {
    const told = [];
    const client = new PrometheusClient({ address: host, onPartialAnswer: (warning) => told.push(warning) });
    for (const isPartial of [false, true]) {
      answer = [200, JSON.stringify({ isPartial, data: { result: [] } })];
      await client.query('up', 0);
    }
    assert.equal(told.length, 1);
  });

  for (const [what, oldestSeconds, isPartial] of [
    ['whose data begins within the range for whole', 50, false],
    ['whose data begins after the range for whole', 200, false],
    ['without any store for partial', Infinity, true],
  ]) {
    it(`takes a Thanos ${what}`, async () => {
      const told = [];
      const client = new PrometheusClient({
        address: host,
        onPartialAnswer: (warning) => told.push(warning),
      });
      answer = (form) => {
        const isStored = Number(form.get('start') ?? form.get('time')) >= oldestSeconds;
        const warnings = isStored ? [] : ['No StoreAPIs matched for this query'];
        return [200, JSON.stringify({ data: { result: [] }, warnings })];
      };
      await client.queryRange('up', { startMs: 0, endMs: 100_000, stepMs: 1000 });
      await client.query('up', 0);
      assert.equal(told.length, 2 * Number(isPartial));
    });
  }

  for (const [name, given, message] of [
    ['a refused query', [400, '{"status":"error","error":"parse error"}'], /parse error/],
    ['wrong credentials', [401, ''], /check the credentials/],
    ['another kind of server', [200, '<html>'], /check the address/],
    ['a redirect, which it does not follow', [302, ''], /HTTP 302, a redirect to \/elsewhere, /],
    ['a missing tenant', [401, 'no org id\n'], /--prometheus-tenant/],
    ['a failing proxy', [504, '<html>'], /HTTP 504: it is busy or down/],
    ['a long wait', [429, '', { 'retry-after': '60' }], /HTTP 429/],
    ["Thanos's limit", [422, '{"status":"error","error":"limit 10 violated (got 11)"}'], TooLargeError],
    [
      'a slow query',
      [503, '{"status":"error","error":"query timed out in expression evaluation"}'],
      TooSlowError,
    ],
  ]) {
    it(`names the cause of ${name}`, async () => {
      answer = given;
      await assert.rejects(new PrometheusClient({ address: host }).query('up', 0), message);
      assert.equal(requests.length, 1);
    });
  }

  it('asks a busy server again, three times at most', async () => {
    const busy = [429, '', { 'retry-after': '0' }];
    const client = new PrometheusClient({ address: host });
    answer = () => (requests.length < 4 ? busy : [200, EMPTY]);
    assert.deepEqual(await client.query('up', 0), []);
    answer = busy;
    await assert.rejects(client.query('up', 0), /HTTP 429/);
    assert.equal(requests.length, 8);
  });

  it('sends the tenant, a password with a bare percent sign, and no empty token', async () => {
    await new PrometheusClient({ address: `me:100%@${host}`, tenant: 'shop' }).query('up', 0);
    await new PrometheusClient({ address: host, bearerToken: () => '\n' }).query('up', 0);
    assert.deepEqual(
      requests.map(({ authorization, tenant }) => [authorization, tenant]),
      [
        [`Basic ${btoa('me:100%')}`, 'shop'],
        [undefined, undefined],
      ],
    );
  });

  it('gives up on a silent server', async () => {
    answer = undefined;
    await assert.rejects(
      new PrometheusClient({ address: host, timeoutMs: 50 }).query('up', 0),
      /no answer within 50ms/,
    );
  });
});
