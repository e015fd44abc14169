// Forwards to an API server, on loopback and as its administrator. `startExpiringProxy` runs it.
import type { ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { createSecureContext } from 'node:tls';
import { listen } from '@snug/runtime';
import { adminTls } from '../../test/support/index.ts';

const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } })}\n`;

const [apiServer = '', pkiFolder = ''] = process.argv.slice(2);
const { ca, cert, key } = adminTls(pkiFolder);
const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca, cert, key }) });
const watches = new Map<ServerResponse, () => void>();
let relisting = { pages: 0, tookMs: 0 };
let expiredAtMs = 0;

const server = createServer({ ca, cert, key, requestCert: true }, (incoming, outgoing) => {
  const { method, headers, url = '' } = incoming;
  if (url.includes('limit=')) relisting = { pages: relisting.pages + 1, tookMs: Date.now() - expiredAtMs };
  const forwarded = request(apiServer + url, { method, headers, agent }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    answer.on('error', () => {}).pipe(outgoing);
    if (url.includes('watch=true')) watches.set(outgoing, () => answer.unpipe().destroy());
  });
  incoming.pipe(forwarded.on('error', () => outgoing.end()));
  outgoing.on('close', () => watches.delete(outgoing));
});
server.keepAliveTimeout = 90_000;

function expireWatches(): void {
  relisting = { pages: 0, tookMs: 0 };
  expiredAtMs = Date.now();
  for (const [outgoing, stop] of watches) {
    stop();
    outgoing.end(EXPIRED);
  }
  watches.clear();
}

process.on('disconnect', () => process.exit());
process.on('message', (question) => {
  if (question === 'expire') expireWatches();
  process.send?.(relisting);
});
process.send?.(await listen(server, { host: '127.0.0.1', port: 0 }, 'another run'));
