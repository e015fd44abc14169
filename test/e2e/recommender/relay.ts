import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { listen } from '@snug/runtime';
import { adminTls, type TestCluster } from '../../support/index.ts';

/**
 * Stands before the API server. `screen` sees `METHOD /path`, and may delay the request or give a code or a `Status` to refuse it with.
 * With `{ onAnswer }`, the request takes effect, but its answer is a gateway's timeout, once that function is done.
 */
export async function startRelay({ kwok }: TestCluster, screen: (call: string) => unknown) {
  const agent = new Agent({ keepAlive: true, ...adminTls(kwok.pkiFolder) });
  const pass = async (incoming, outgoing) => {
    const {
      method,
      url,
      headers: { host: _, ...headers },
    } = incoming;
    const status = await screen(`${method} ${url}`);
    if (typeof status === 'number') return void outgoing.writeHead(status).end();
    if (status?.kind === 'Status') {
      const wait = status.details?.retryAfterSeconds;
      return void outgoing
        .writeHead(status.code, wait && { 'retry-after': wait })
        .end(JSON.stringify(status));
    }
    const onward = request(kwok.server + url, { method, headers, agent }, (answer) => {
      if (status?.onAnswer) {
        answer.resume();
        return void Promise.resolve(status.onAnswer()).then(() => outgoing.writeHead(504).end());
      }
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  };
  const server = createServer((incoming, outgoing) => void pass(incoming, outgoing));
  const port = await listen(server, { host: '127.0.0.1', port: 0 }, 'the relay');
  const kubeconfig = join(kwok.folder, `${randomUUID()}.kubeconfig`);
  const config = {
    'current-context': 'relay',
    contexts: [{ name: 'relay', context: { cluster: 'relay', user: 'relay' } }],
    clusters: [
      { name: 'relay', cluster: { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true } },
    ],
    users: [{ name: 'relay', user: {} }],
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  return {
    env: { KUBECONFIG: kubeconfig },
    dropConnections: () => server.closeAllConnections(),
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
