import { writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { listen } from '@snug/runtime';
import { adminTls, type TestCluster } from '../../test/support/index.ts';

const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } })}\n`;

export interface ExpiringProxy {
  kubeconfig: string;
  /** Ends every open watch with 410 Gone, so that each cache lists again. */
  expireWatches(): void;
  listedPages(): number;
}

/** Stands before the API server, on loopback and as its administrator, until the signal fires. */
export async function startExpiringProxy({ kwok }: TestCluster, signal: AbortSignal): Promise<ExpiringProxy> {
  const { ca, cert, key } = adminTls(kwok.pkiFolder);
  const agent = new Agent({ keepAlive: true, ca, cert, key });
  const watches = new Map<ServerResponse, () => void>();
  let listedPages = 0;
  const server = createServer((incoming, outgoing) => {
    const { method, headers, url = '' } = incoming;
    if (url.includes('limit=')) listedPages++;
    const forwarded = request(kwok.server + url, { method, headers, agent }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.on('error', () => {}).pipe(outgoing);
      if (url.includes('watch=true')) watches.set(outgoing, () => answer.unpipe().destroy());
    });
    incoming.pipe(forwarded.on('error', () => outgoing.end()));
    outgoing.on('close', () => watches.delete(outgoing));
  });
  const port = await listen(server, { host: '127.0.0.1', port: 0 }, 'another run');
  signal.addEventListener('abort', () => server.close().closeAllConnections());

  const kubeconfig = join(kwok.folder, 'proxy.kubeconfig');
  const cluster = { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true };
  const contents = {
    'current-context': 'proxy',
    contexts: [{ name: 'proxy', context: { cluster: 'proxy', user: 'proxy' } }],
    clusters: [{ name: 'proxy', cluster }],
    users: [{ name: 'proxy', user: {} }],
  };
  writeFileSync(kubeconfig, JSON.stringify(contents));
  return {
    kubeconfig,
    listedPages: () => listedPages,
    expireWatches() {
      for (const [outgoing, stop] of watches) {
        stop();
        outgoing.end(EXPIRED);
      }
      watches.clear();
    },
  };
}
