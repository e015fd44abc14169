// Forwards to an API server, on loopback and as its administrator. `startExpiringProxy` runs it.
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { listen } from '@snug/runtime';
import { adminTls } from '../../test/support/index.ts';
import { RecordedLists } from './recorded-lists.ts';

const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } })}\n`;

const [apiServer = '', pkiFolder = ''] = process.argv.slice(2);
const { ca, cert, key } = adminTls(pkiFolder);
const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca, cert, key }) });
const watches = new Map<ServerResponse, () => void>();
const recorded = new RecordedLists();
let relisting = { pages: 0, copiedPages: 0, tookMs: 0 };
let expiredAtMs = 0;

const server = createServer({ ca, cert, key, requestCert: true }, (incoming, outgoing) => {
  const { method, headers, url = '' } = incoming;
  if (url.includes('limit=')) {
    const page = recorded.page(url, headers);
    relisting.pages++;
    relisting.copiedPages += page ? 1 : 0;
    relisting.tookMs = Date.now() - expiredAtMs;
    if (page) return void outgoing.writeHead(200, { 'content-type': 'application/json' }).end(page);
  }
  const forwarded = request(apiServer + url, { method, headers, agent }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    answer.on('error', () => {}).pipe(outgoing);
    if (url.includes('watch=true')) watches.set(outgoing, () => answer.unpipe().destroy());
  });
  incoming.pipe(forwarded.on('error', () => outgoing.end()));
  outgoing.on('close', () => watches.delete(outgoing));
});
server.keepAliveTimeout = 90_000;

async function readList(path: string, accept = 'application/json'): Promise<string | undefined> {
  const [answer] = await once(request(apiServer + path, { headers: { accept }, agent }).end(), 'response');
  const body = await text(answer);
  return answer.statusCode === 200 ? body : undefined;
}

function expireWatches(): void {
  relisting = { pages: 0, copiedPages: 0, tookMs: 0 };
  expiredAtMs = Date.now();
  for (const [outgoing, stop] of watches) {
    stop();
    outgoing.end(EXPIRED);
  }
  watches.clear();
}

async function reply(question: unknown): Promise<void> {
  if (question === 'record') await recorded.record(readList);
  if (question === 'forget') recorded.forget();
  if (question === 'expire') expireWatches();
  process.send?.(relisting);
}

process.on('disconnect', () => process.exit());
process.on('message', (question) => void reply(question));
process.send?.(await listen(server, { host: '127.0.0.1', port: 0 }, 'another run'));
