import { createServer, type Server } from 'node:https';
import { listen } from '@snug/runtime';
import type { TestCluster } from './cluster.ts';
import { adminTls } from './connection.ts';

const VERSION = 'v1beta1';

interface Answer {
  code: number;
  body: object;
}

/** Serves an API group from this process, on loopback, and registers it with the API server. */
export async function serveApiGroup(
  cluster: TestCluster,
  group: string,
  answer: (url: URL) => Answer | Promise<Answer>,
): Promise<Server> {
  const { cert, key } = adminTls(cluster.kwok.pkiFolder);
  const groupVersion = `${group}/${VERSION}`;
  const discovery = { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources: [] };
  const server = createServer({ cert, key }, (request, response) => {
    const url = new URL(request.url!, 'https://localhost');
    const given = url.pathname === `/apis/${groupVersion}` ? { code: 200, body: discovery } : answer(url);
    void Promise.resolve(given).then(({ code, body }) =>
      response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
    );
  });
  const port = await listen(server, { host: '127.0.0.1', port: 0 }, 'another run');
  const service = { namespace: 'kube-system', name: 'adapter' };
  await cluster.api.create(
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: service,
      spec: { type: 'ExternalName', externalName: 'localhost' },
    },
    {
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: `${VERSION}.${group}` },
      spec: {
        service: { ...service, port },
        group,
        version: VERSION,
        insecureSkipTLSVerify: true,
        groupPriorityMinimum: 100,
        versionPriority: 100,
      },
    },
  );
  return server;
}
