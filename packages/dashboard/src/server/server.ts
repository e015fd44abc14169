import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import type { Amounts } from '@snug/core/units';
import { describeError, listen } from '@snug/runtime';
import type { HealthView, OverviewView, WorkloadView } from '../views.ts';
import { Refusal, requireLoopbackHost, requireOwnPage, SAFETY_HEADERS } from './guard.ts';
import { readUsageRequest } from './usage-request.ts';

/** Each may throw a `Refusal`, whose message the page shows. */
export interface DashboardSource {
  health(): Promise<HealthView>;
  overview(query: URLSearchParams): OverviewView;
  workload(vpaKey: string): Promise<WorkloadView>;
  setUsage(vpaKey: string, usage: Amounts): Promise<void>;
}

export interface DashboardServer {
  url: string;
  close(): Promise<void>;
}

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
}

const LOOPBACK = '127.0.0.1';
const REQUEST_DEADLINE_MS = 10_000;
const PAGE_FILES = new Map([
  ['/', { name: 'index.html', type: 'text/html' }],
  ['/app.js', { name: 'app.js', type: 'text/javascript' }],
  ['/style.css', { name: 'style.css', type: 'text/css' }],
  ['/icon.svg', { name: 'icon.svg', type: 'image/svg+xml' }],
]);
const WORKLOAD_ROUTE = /^\/api\/workloads\/([\w-]+\/[\w.-]+)(\/usage)?$/;

export async function serveDashboard(
  source: DashboardSource,
  port: number,
  pageFolder: string,
): Promise<DashboardServer> {
  const server = createServer({ requestTimeout: REQUEST_DEADLINE_MS }, (request, response) => {
    void answer(request, source, pageFolder)
      .catch((error: unknown) =>
        json({ error: describeError(error) }, error instanceof Refusal ? error.status : 500),
      )
      .then(({ status, type, body }) => {
        response.writeHead(status, { ...SAFETY_HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
      });
  });
  const boundPort = await listen(server, { host: LOOPBACK, port }, '--port');
  return {
    url: `http://${LOOPBACK}:${boundPort}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function answer(request: IncomingMessage, source: DashboardSource, pageFolder: string): Promise<Reply> {
  requireLoopbackHost(request.headers);
  const [path = '', search] = (request.url ?? '').split('?');
  const [, vpaKey, isUsage] = WORKLOAD_ROUTE.exec(path) ?? [];
  const method = isUsage ? 'PUT' : 'GET';
  if (request.method !== method) throw new Refusal(405, `Only ${method} is allowed here.`);

  const file = PAGE_FILES.get(path);
  if (file) return { status: 200, type: file.type, body: await readFile(join(pageFolder, file.name)) };

  requireOwnPage(request.headers);
  if (path === '/health-check') return { status: 200, type: 'text/plain', body: 'ok' };
  if (path === '/api/health') return json(await source.health());
  if (path === '/api/overview') return json(source.overview(new URLSearchParams(search)));
  if (!vpaKey) throw new Refusal(404, 'There is no such page.');
  if (!isUsage) return json(await source.workload(vpaKey));
  const usage = await readUsageRequest(request);
  await source.setUsage(vpaKey, usage);
  return json(usage);
}

function json(value: object, status = 200): Reply {
  return { status, type: 'application/json', body: JSON.stringify(value) };
}
