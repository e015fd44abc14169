import { readFileSync } from 'node:fs';
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest, type RequestOptions } from 'node:https';
import type { CloudConfig } from './cloud-config.ts';

export type Service = 'container-infra' | 'compute';

interface Login {
  token: string;
  catalog: {
    type: string;
    endpoints: { interface: string; region?: string; region_id?: string; url: string }[];
  }[];
}

const TIMEOUT_MS = 20_000;
const LARGEST_ANSWER = 16 * 1024 * 1024;
const LONGEST_ANSWER_SHOWN = 300;
const MOST_PAGES = 100;
/** The first version in which a group may have no nodes. */
const MAGNUM_VERSION = 'container-infra 1.10';

export class OpenStackError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Calls OpenStack's services with a Keystone token, and logs in again when that has expired. */
export class OpenStack {
  private readonly tls: RequestOptions;
  private login?: Login;

  constructor(private readonly config: CloudConfig) {
    this.tls = {
      ca: config.caFile ? readFileSync(config.caFile) : undefined,
      rejectUnauthorized: !config.isInsecure,
    };
  }

  async call<T>(service: Service, method: string, path: string, body?: object): Promise<T> {
    const attempt = async (): Promise<T> => {
      const login = (this.login ??= await this.logIn());
      const headers = {
        'x-auth-token': login.token,
        ...(service === 'container-infra' && { 'openstack-api-version': MAGNUM_VERSION }),
      };
      return (await this.send<T>(method, this.endpoint(login, service) + path, headers, body)).json;
    };
    const hadToken = this.login !== undefined;
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof OpenStackError && error.code === 401)) throw error;
      this.login = undefined;
      if (!hadToken) throw error;
      return attempt();
    }
  }

  /** Every page of a list. Magnum links the next one as `next`, and Nova in `<key>_links`. */
  async list<T>(service: Service, path: string, key: string): Promise<T[]> {
    const items: T[] = [];
    let query = '';
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const page = await this.call<Record<string, unknown>>(service, 'GET', path + query);
      if (!Array.isArray(page[key])) throw new Error(`The answer to GET ${path} lacks its ${key}`);
      items.push(...(page[key] as T[]));
      const links = page[`${key}_links`] as { rel: string; href: string }[] | undefined;
      const next = page['next'] ?? links?.find(({ rel }) => rel === 'next')?.href;
      if (typeof next !== 'string' || !next.includes('?')) return items;
      // Only the query: behind a proxy, the link names a host that is not ours to send the token to.
      query = next.slice(next.indexOf('?'));
    }
    throw new Error(`GET ${path} has more than ${MOST_PAGES} pages`);
  }

  private async logIn(): Promise<Login> {
    const { identityUrl, auth } = this.config;
    const { json, response } = await this.send<{ token?: Partial<Login> }>(
      'POST',
      `${identityUrl}/auth/tokens`,
      {},
      { auth },
    );
    const token = response.headers['x-subject-token'];
    if (typeof token !== 'string') throw new Error(`${identityUrl} gave no token: is it Keystone's address?`);
    return { token, catalog: json.token?.catalog ?? [] };
  }

  private endpoint({ catalog }: Login, service: Service): string {
    const { region } = this.config;
    const found = catalog
      .filter(({ type }) => type === service)
      .flatMap(({ endpoints }) => endpoints)
      .find(
        (each) => each.interface === 'public' && (!region || [each.region, each.region_id].includes(region)),
      );
    if (!found)
      throw new Error(`Keystone lists no public ${service} endpoint${region && ` in region ${region}`}`);
    const url = found.url.replace(/\/+$/, '');
    return service === 'container-infra' && !url.endsWith('/v1') ? `${url}/v1` : url;
  }

  private async send<T>(
    method: string,
    url: string,
    headers: Record<string, string>,
    body?: object,
  ): Promise<{ json: T; response: IncomingMessage }> {
    const options = {
      ...this.tls,
      method,
      headers: {
        accept: 'application/json',
        'content-type': 'application/json',
        'user-agent': 'snug',
        ...headers,
      },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      (url.startsWith('https:') ? secureRequest : plainRequest)(url, options, resolve)
        .on('error', (cause) => reject(new Error(`Cannot reach ${url}`, { cause })))
        .end(JSON.stringify(body));
    });
    let text = '';
    for await (const chunk of response.setEncoding('utf8')) {
      text += chunk as string;
      if (text.length > LARGEST_ANSWER) throw new Error(`The answer to ${method} ${url} is over 16 MiB`);
    }
    const code = response.statusCode ?? 0;
    if (code >= 300)
      throw new OpenStackError(code, `${method} ${url}: ${code} ${text.slice(0, LONGEST_ANSWER_SHOWN)}`);
    try {
      return { json: JSON.parse(text || '{}') as T, response };
    } catch {
      throw new Error(`The answer to ${method} ${url} is not JSON`);
    }
  }
}
