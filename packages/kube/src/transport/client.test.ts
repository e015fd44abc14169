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
    if (request.url.endsWith('/stalls')) response.writeHead(200).write('{');
    if (request.url.endsWith('/throttled'))
      response.writeHead(429, { 'retry-after': '1' }).end('Too many requests\n');
  });
  let get;

  before(async () => {
    const port = await listen(server, { host: '127.0.0.1', port: 0 }, 'port 0');
    const config = new KubeConfig();
    config.loadFromClusterAndUser({ name: 'test', server: `http://127.0.0.1:${port}` }, { name: 'test' });
    const kube = new KubeClient(new Connection(config));
    get = (name, timeoutMs) => kube.get(API.nodes, { name }, { timeoutMs });
  });
  after(() => server.close().closeAllConnections());

  it('gives up when no answer comes', () =>
    assert.rejects(get('mute', 50), (error) => /no answer within/.test(error.cause.message)));

  it('gives up when the answer stops halfway', () =>
    assert.rejects(get('stalls', 200), /aborted|Cannot reach/));

  it('reads a refusal in plain text, with its delay', () =>
    assert.rejects(
      get('throttled'),
      (error) =>
        hasStatusCode(error, 429) &&
        error.retryAfterMs === 1000 &&
        error.message.endsWith('Too many requests'),
    ));
});
