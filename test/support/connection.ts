import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { eventually } from './eventually.ts';

export class ApiFailure extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

interface ApiResource {
  root: string;
  name: string;
  kind: string;
  namespaced: boolean;
}

/** The cluster's authority, and the certificate and key of its administrator. */
export function adminTls(pkiFolder: string): { ca: Buffer; cert: Buffer; key: Buffer } {
  const read = (name: string): Buffer => readFileSync(join(pkiFolder, name));
  return { ca: read('ca.crt'), cert: read('admin.crt'), key: read('admin.key') };
}

/** The API server as its administrator sees it. It shares no code with the client under test. */
export class Connection {
  readonly server: string;
  readonly #agent: Agent;
  #resources: ApiResource[] = [];

  constructor(server: string, pkiFolder: string) {
    const { ca, cert, key } = adminTls(pkiFolder);
    this.server = server;
    this.#agent = new Agent({ keepAlive: true, maxSockets: 32, ca, cert, key });
  }

  async send(
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<any> {
    const options = {
      method,
      agent: this.#agent,
      headers: { 'content-type': 'application/json', ...headers },
    };
    const response = await new Promise<any>((resolve, reject) =>
      request(this.server + path, options, resolve)
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body)),
    );
    const raw = await text(response);
    const answer = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : raw;
    if (response.statusCode < 300) return answer;
    throw new ApiFailure(
      response.statusCode,
      `${method} ${path}: ${response.statusCode} ${answer.message ?? raw}`,
    );
  }

  /** `kind` is `Pod`, `VPA`, or with its group where two share a name: `DaemonSet.apps.kruise.io`. */
  async resource(kind: string): Promise<ApiResource> {
    const [name, ...group] = (kind === 'VPA' ? 'VerticalPodAutoscaler' : kind).split('.');
    const root = group.length > 0 ? `/apis/${group.join('.')}/` : '';
    const find = () => this.#resources.find((known) => known.kind === name && known.root.startsWith(root));
    // A new CRD takes a moment to show.
    await eventually(async () => Boolean(find() ?? (await this.#discover().then(find))), {
      timeoutMs: 20_000,
    }).catch((cause) => Promise.reject(new Error(`The API server serves no kind ${kind}`, { cause })));
    return find()!;
  }

  async #discover(): Promise<void> {
    const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
    const lists = await Promise.all(
      ['/api', '/apis'].map((path) => this.send('GET', path, undefined, { accept })),
    );
    this.#resources = lists
      .flatMap((list) => list.items)
      .flatMap(({ metadata, versions: [preferred] }) =>
        (preferred.resources ?? []).map(({ resource, responseKind, scope }: any) => ({
          root: `${metadata.name ? `/apis/${metadata.name}` : '/api'}/${preferred.version}`,
          name: resource,
          kind: responseKind?.kind,
          namespaced: scope === 'Namespaced',
        })),
      );
  }
}
