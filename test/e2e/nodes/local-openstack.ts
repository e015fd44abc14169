import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

type Answer = [code: number, body?: object, headers?: Record<string, string>];

const PAGE_SIZE = 2;
const CLUSTER = '/magnum/v1/clusters/shop';

export function magnumGroup(name: string, fields: object = {}) {
  const defaults = {
    role: 'worker',
    node_count: 0,
    min_node_count: 0,
    max_node_count: 5,
    flavor_id: 'm2.medium',
  };
  return {
    uuid: randomUUID(),
    name,
    stack_id: randomUUID(),
    status: 'CREATE_COMPLETE',
    ...defaults,
    ...fields,
  };
}

/** Keystone, Nova's flavors and Magnum's node groups on loopback, as their API references describe them. */
export class LocalOpenStack {
  url = '';
  status = 'CREATE_COMPLETE';
  /** Answers so many resizes with 202, and then forgets them. */
  resizesToDrop = 0;
  isNovaDown = false;
  /** The group's status after a resize. */
  statusAfterResize = 'UPDATE_COMPLETE';
  logins = 0;
  readonly resizes: any[] = [];
  private readonly tokens = new Set<string>();
  private readonly flavors = ['m1.tiny', 'm1.small', 'm2.medium'].map((name, index) => ({
    id: randomUUID(),
    name,
    vcpus: 2 ** index,
    ram: 2048 * 2 ** index,
    disk: 40,
  }));
  private readonly server = createServer((request, response) => {
    void this.answer(request).then(([code, body = {}, headers]) =>
      response.writeHead(code, headers).end(JSON.stringify(body)),
    );
  });

  constructor(readonly groups: any[]) {}

  async listen(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as any).port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  get cloudConfig(): string {
    return `[Global]\nauth-url=${this.url}/identity/v3\nuser-id=trustee\npassword=s3cret\ntrust-id=trust\nregion=north\n`;
  }

  expireTokens(): void {
    this.tokens.clear();
  }

  private async answer(request): Promise<Answer> {
    const url = new URL(request.url, this.url);
    const body: any = request.method === 'POST' ? await json(request) : undefined;
    if (url.pathname === '/identity/v3/auth/tokens') return this.logIn(body.auth);
    if (!this.tokens.has(request.headers['x-auth-token'])) return [401];
    if (url.pathname.startsWith('/nova/')) return this.nova(url);
    const minor = /^container-infra 1\.(\d+)$/.exec(request.headers['openstack-api-version'] ?? '')?.[1];
    return Number(minor) >= 10 ? this.magnum(url, body) : [406];
  }

  private logIn({ identity, scope }: any): Answer {
    const { id, password } = identity.password.user;
    if (id !== 'trustee' || password !== 's3cret' || scope['OS-TRUST:trust']?.id !== 'trust') return [401];
    const token = `token-${++this.logins}`;
    this.tokens.add(token);
    const service = (type: string, path: string) => ({
      type,
      endpoints: [
        { interface: 'internal', region_id: 'north', url: `${this.url}/internal` },
        { interface: 'public', region_id: 'south', url: `${this.url}/south` },
        { interface: 'public', region_id: 'north', url: this.url + path },
      ],
    });
    const catalog = [service('compute', '/nova/v2.1'), service('container-infra', '/magnum/v1')];
    return [201, { token: { catalog } }, { 'x-subject-token': token }];
  }

  private nova(url: URL): Answer {
    if (this.isNovaDown) return [503];
    if (url.pathname === '/nova/v2.1/flavors/detail') {
      const { items, next } = page(this.flavors, 'id', url);
      return [200, { flavors: items, flavors_links: next && [{ rel: 'next', href: next }] }];
    }
    const flavor = this.flavors.find(({ id }) => url.pathname === `/nova/v2.1/flavors/${id}`);
    return flavor ? [200, { flavor }] : [404];
  }

  private magnum(url: URL, body: any): Answer {
    if (url.pathname === CLUSTER) return [200, { status: this.status }];
    if (url.pathname === `${CLUSTER}/actions/resize`) return this.resize(body);
    if (url.pathname === `${CLUSTER}/nodegroups`) {
      const { items, next } = page(this.groups, 'uuid', url);
      return [
        200,
        {
          nodegroups: items.map(({ uuid, name, role, node_count }) => ({ uuid, name, role, node_count })),
          next,
        },
      ];
    }
    const group = this.groups.find(({ uuid }) => url.pathname === `${CLUSTER}/nodegroups/${uuid}`);
    return group ? [200, group] : [404];
  }

  private resize(request: any): Answer {
    const group = this.groups.find(({ uuid }) => uuid === request.nodegroup);
    const count = request.node_count;
    if (!group || count < group.min_node_count || count > (group.max_node_count ?? Infinity)) return [400];
    this.resizes.push({ ...request, nodegroup: group.name });
    if (this.resizesToDrop > 0) this.resizesToDrop--;
    else if (this.status !== 'CREATE_IN_PROGRESS') {
      this.status = 'UPDATE_IN_PROGRESS';
      setTimeout(() => Object.assign(group, { node_count: count, status: this.statusAfterResize }), 100);
    }
    return [202];
  }
}

function page(all: any[], key: string, url: URL) {
  const start = all.findIndex((item) => item[key] === url.searchParams.get('marker')) + 1;
  const items = all.slice(start, start + PAGE_SIZE);
  const hasMore = start + PAGE_SIZE < all.length;
  return { items, next: hasMore ? `${url.origin}${url.pathname}?marker=${items.at(-1)[key]}` : undefined };
}
