import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { groupOf, type KubeObject } from '@snug/core/api';
import { pause, TokenBucket } from '@snug/runtime';
import { ApiError, hasStatusCode, readStatus } from './api-error.ts';
import { Connection, NotSent } from './connection.ts';
import { loadKubeConfig, type ClusterChoice } from './kubeconfig.ts';
import { LoginError } from './login.ts';
import { pageSizeFor } from './page-size.ts';
import { API, pathOf, type ApiResource, type Locator } from './resources.ts';

const DEFAULT_TIMEOUT_MS = 15_000;
const LONGEST_THROTTLING_MS = 10_000;
// An overloaded server asks for up to 32 s.
const LONGEST_THROTTLING_IN_A_LIST_MS = 70_000;
// What an API server advises while it starts, though it is usually up sooner.
const STARTING_ADVICE_MS = 5000;
const STARTING_RETRY_MS = 500;

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

export type Query = Record<string, string | number | boolean | undefined>;

export interface CallOptions {
  query?: Query;
  subresource?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Skips the client's rate limit, for a call that someone is waiting on. */
  urgent?: boolean;
  /** As the client's own, for a write under another Lease. It is asked after the rate limit's wait. */
  mayWrite?: () => boolean;
}

export interface RequestOptions extends Omit<CallOptions, 'subresource' | 'urgent'> {
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** In place of `JSON.parse`. */
  parse?: (json: string) => unknown;
}

export type PagePace = <T>(fetchPage: () => Promise<T>, isHurried?: boolean) => Promise<T>;

export interface PageOptions extends RequestOptions {
  pace?: PagePace;
  /** Asked just before each page. Undefined leaves the size to the list's length. */
  pageSize?: () => number | undefined;
}

export interface Page<T> {
  metadata: { resourceVersion?: string; continue?: string; remainingItemCount?: number };
  items: T[];
}

export interface ClientLimits {
  /** Requests a second to each API group, lists and watches aside. Absent or negative is no limit. */
  qps?: number;
  burst?: number;
  /** Asked just before each write: a leader that has lost its Lease must not act. */
  mayWrite?: () => boolean;
}

/** Raw JSON in and out. Every call has a deadline and is repeated only when the server asks; a refusal is an `ApiError`. */
export class KubeClient {
  private readonly buckets = new Map<string, TokenBucket>();

  constructor(
    readonly connection: Connection,
    private readonly limits: ClientLimits = {},
  ) {}

  static connect(choice: ClusterChoice): KubeClient {
    return new KubeClient(new Connection(loadKubeConfig(choice)));
  }

  /** The same connections under other limits. */
  withLimits(limits: ClientLimits): KubeClient {
    return new KubeClient(this.connection, limits);
  }

  get contextName(): string {
    return this.connection.config.currentContext;
  }

  get defaultNamespace(): string {
    return this.connection.config.getContextObject(this.contextName)?.namespace || 'default';
  }

  get isInCluster(): boolean {
    return this.contextName === 'inClusterContext';
  }

  get<T>(resource: ApiResource, where: Locator, options?: CallOptions): Promise<T> {
    return this.call('GET', resource, where, options);
  }

  /** Like `get`, but undefined when there is no such object. */
  find<T>(resource: ApiResource, where: Locator, options?: CallOptions): Promise<T | undefined> {
    return this.get<T>(resource, where, options).catch(undefinedIfMissing);
  }

  /** Fills in `apiVersion` and `kind`. */
  create<T extends { metadata: Locator }>(
    resource: ApiResource,
    object: T,
    options?: CallOptions,
  ): Promise<T & KubeObject> {
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...object };
    return this.call('POST', resource, { namespace: object.metadata.namespace }, { ...options, body });
  }

  /** For actions, such as a pod's `eviction`. */
  post<T>(resource: ApiResource, where: Locator, body: unknown, options: CallOptions): Promise<T> {
    return this.call('POST', resource, where, { ...options, body });
  }

  replace<T extends KubeObject>(resource: ApiResource, object: T, options?: CallOptions): Promise<T> {
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...object };
    return this.call('PUT', resource, object.metadata, { ...options, body });
  }

  /** A merge patch unless `type` says otherwise. `apply` takes the fields over from other managers. */
  patch<T>(
    resource: ApiResource,
    where: Locator,
    body: unknown,
    options: CallOptions & { type?: keyof typeof PATCH_TYPES } = {},
  ): Promise<T> {
    const { type = 'merge' } = options;
    const query = type === 'apply' ? { fieldManager: 'snug', force: true, ...options.query } : options.query;
    return this.call('PATCH', resource, where, { ...options, query, body, contentType: PATCH_TYPES[type] });
  }

  /** False when it was gone already. `body` is a DeleteOptions. */
  async delete(
    resource: ApiResource,
    where: Locator,
    options?: CallOptions & { body?: unknown },
  ): Promise<boolean> {
    return (await this.call('DELETE', resource, where, options).catch(undefinedIfMissing)) !== undefined;
  }

  async *pages<T>(
    resource: ApiResource,
    namespace?: string,
    { pace, pageSize, ...options }: PageOptions = {},
  ): AsyncGenerator<Page<T>> {
    let next: string | undefined;
    let [read, remaining] = [0, 0];
    const fetchPage = (): Promise<Partial<Page<T>>> => {
      const query = {
        limit: pageSize?.() ?? pageSizeFor(read + remaining),
        ...options.query,
        continue: next,
      };
      return this.request('GET', pathOf(resource, { namespace }), { ...options, query });
    };
    do {
      // An adapter for metrics may leave out either.
      const { metadata, items } = await (pace ? pace(fetchPage) : fetchPage());
      next = metadata?.continue || undefined;
      read += items?.length ?? 0;
      // A list with a selector does not say.
      remaining = metadata?.remainingItemCount ?? 0;
      yield { metadata: metadata ?? {}, items: items ?? [] };
    } while (next);
  }

  async list<T>(resource: ApiResource, namespace?: string, options?: RequestOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages<T>(resource, namespace, options)) {
      for (const item of page.items) items.push(item);
    }
    return items;
  }

  /** Any path, outside the rate limit. */
  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    const { parse = JSON.parse } = options;
    return parse((await readText(await this.openPatiently(method, path, options))) || '{}') as T;
  }

  /** Resolves once the server has accepted the request, with the body unread. */
  async open(method: string, path: string, options: RequestOptions): Promise<IncomingMessage> {
    const { body, query = {}, timeoutMs = DEFAULT_TIMEOUT_MS, signal } = options;
    const isStillAllowed = (): boolean =>
      method === 'GET' || (this.limits.mayWrite?.() !== false && options.mayWrite?.() !== false);
    const headers = {
      accept: options.accept ?? 'application/json',
      'user-agent': 'snug',
      ...(!query.watch && { 'accept-encoding': 'gzip' }),
      ...(body !== undefined && { 'content-type': options.contentType ?? 'application/json' }),
    };
    const response = await this.connection
      .send({
        method,
        path: path + queryString(query),
        headers,
        body: JSON.stringify(body),
        timeoutMs,
        signal,
        isStillAllowed,
      })
      .catch((cause: unknown) => {
        if (cause instanceof NotSent)
          throw new Error(`${method} ${path}: not sent, because this process no longer holds its Lease`);
        if (cause instanceof LoginError) throw cause;
        throw new Error(`Cannot reach the cluster at ${this.connection.route} (${method} ${path})`, {
          cause,
        });
      });

    const code = response.statusCode ?? 0;
    if (code < 300) return response;
    const retryAfterMs = Number(response.headers['retry-after']) * 1000 || undefined;
    throw new ApiError(`${method} ${path}`, code, readStatus(await readText(response)), retryAfterMs);
  }

  /** A busy or starting server says when to ask again. One refused page would otherwise restart a whole list. */
  private async openPatiently(
    method: string,
    path: string,
    options: RequestOptions,
  ): Promise<IncomingMessage> {
    // A pod is evicted, deleted or resized on a fresh decision only.
    const isAction = /\/pods\//.test(path) && (method === 'DELETE' || /\/(eviction|resize)$/.test(path));
    const patienceMs = options.query?.['continue'] ? LONGEST_THROTTLING_IN_A_LIST_MS : LONGEST_THROTTLING_MS;
    const deadlineMs = performance.now() + Math.min(options.timeoutMs ?? Infinity, patienceMs);
    for (;;) {
      try {
        return await this.open(method, path, options);
      } catch (error) {
        const isStarting =
          method === 'GET' &&
          hasStatusCode(error, 503) &&
          (error.retryAfterMs ?? Infinity) <= STARTING_ADVICE_MS;
        const waitMs = isStarting
          ? STARTING_RETRY_MS
          : (hasStatusCode(error, 429) && error.retryAfterMs) || Infinity;
        if (isAction || performance.now() + waitMs >= deadlineMs) throw error;
        await pause(waitMs, options.signal);
      }
    }
  }

  private async call<T>(
    method: string,
    resource: ApiResource,
    where: Locator,
    options: CallOptions & RequestOptions = {},
  ): Promise<T> {
    if (!options.urgent) await this.bucketFor(resource).take(options.signal);
    return this.request(method, pathOf(resource, where, options.subresource), options);
  }

  private bucketFor(resource: ApiResource): TokenBucket {
    // Events have their own bucket, so that telling of an action never delays the next one.
    const name = resource === API.events ? 'events' : groupOf(resource.apiVersion);
    const bucket =
      this.buckets.get(name) ?? new TokenBucket(this.limits.qps ?? 0, Math.max(1, this.limits.burst ?? 1));
    this.buckets.set(name, bucket);
    return bucket;
  }
}

function undefinedIfMissing(error: unknown): undefined {
  if (!hasStatusCode(error, 404)) throw error;
  return undefined;
}

function queryString(query: Query): string {
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined);
  const encoded = pairs.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  return encoded.length > 0 ? `?${encoded.join('&')}` : '';
}

async function readText(response: IncomingMessage): Promise<string> {
  // A failure destroys the last stream of the pipeline, which the loop below reports.
  const body =
    response.headers['content-encoding'] === 'gzip' ? pipeline(response, createGunzip(), () => {}) : response;
  let text = '';
  for await (const chunk of body.setEncoding('utf8')) text += chunk as string;
  return text;
}
