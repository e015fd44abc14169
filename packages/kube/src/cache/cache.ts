import { keyOf, type KubeObject } from '@snug/core/api';
import { aborted, backoffMs, describeError, pause } from '@snug/runtime';
import { hasStatusCode, isVersionTooLarge } from '../transport/api-error.ts';
import type { Page, PagePace, Query } from '../transport/client.ts';
import { pathOf, type ApiResource } from '../transport/resources.ts';
import { readWatch, type WatchEvent } from '../transport/watch.ts';
import { isInScope, type Scope, type WatchContext } from './scope.ts';
import { Store } from './store.ts';

// An idle kind gets no bookmarks. The server ends each watch within 80 s, so a longer silence is a frozen connection.
const LONGEST_SILENCE_MS = 90_000;
const LONGEST_WATCH_SECONDS = 80;
const SHORTEST_WATCH_MS = 1000;
const SOUND_WATCH_MS = 10_000;
const LONGEST_ASKED_WAIT_MS = 30_000;
const LASTING_REFUSALS = 5;
const FAILURES_PER_WARNING = 30;
// The copy is stale while it lists, and the server drops a list's snapshot within minutes.
const HURRY_AFTER_MS = 30_000;
const LONGEST_PACING_MS = 90_000;

export interface CacheOptions<T, Raw> {
  resource: ApiResource;
  /** Cuts an object down to what is read, its `uid` and `resourceVersion` included. Undefined drops it. */
  slim: (raw: Raw) => T | undefined;
  /** `labelSelector` and `fieldSelector`. */
  query?: Query;
  /** In place of the context's scope: `{}` watches every namespace. */
  scope?: Scope;
  /** Counts as synced and empty while the kind is not served or may not be read; `problem` says which. */
  optional?: boolean;
  /** For a page of a list, in place of the client's own deadline. */
  pageTimeoutMs?: number;
}

/** A live copy of one kind of object. It starts at once, and outlasts any failure of the API server. */
export class Cache<T extends KubeObject, Raw extends KubeObject = T> extends Store<T> {
  /** Why the copy may be stale, or undefined while it follows the server. */
  problem: string | undefined;
  /** The version of the last list, event or bookmark. */
  resourceVersion = '';
  isSynced = false;
  /** The kind's name, while the server forbids reading it. */
  forbiddenKind: string | undefined;

  private refusals = 0;
  private failuresSinceEvent = 0;
  private readonly scope: Scope;
  private readonly firstList: Promise<void>;
  private markSynced: () => void = () => {};

  constructor(
    private readonly context: WatchContext,
    private readonly options: CacheOptions<T, Raw>,
  ) {
    super(context.log);
    this.problem = `${options.resource.plural} are not listed yet`;
    this.scope = options.resource.namespaced ? (options.scope ?? context.scope ?? {}) : {};
    this.firstList = new Promise((resolve) => {
      this.markSynced = () => {
        this.isSynced = true;
        resolve();
      };
    });
    void this.run();
  }

  /** It has been listed, and is not refused for good. An API server that is starting refuses for a moment too. */
  get isReadable(): boolean {
    return this.resourceVersion !== '' && this.refusals < LASTING_REFUSALS;
  }

  /** Resolves after the first whole list. Rejects when the context's signal fires first. */
  async synced(): Promise<void> {
    if (!this.isSynced) await Promise.race([this.firstList, aborted(this.context.signal)]);
    if (!this.isSynced) throw new Error(this.problem);
  }

  /** Takes in the answer to a write or a read, so that the next decision need not wait for the watch. */
  absorb(raw: Raw): void {
    if (this.get(keyOf(raw))?.metadata.uid === raw.metadata.uid) this.store(raw);
  }

  private async run(): Promise<void> {
    const { signal } = this.context;
    let failures = 0;
    let needsList = true;
    while (!signal.aborted) {
      const startedMs = performance.now();
      try {
        needsList ||= failures > 0 && (await this.isAheadOfServer());
        if (needsList) await this.list();
        needsList = false;
        await this.watch(() => (failures = 0));
        await pause(startedMs + SHORTEST_WATCH_MS - performance.now(), signal);
      } catch (error) {
        if (signal.aborted) return;
        needsList ||= hasStatusCode(error, 404, 410) || isVersionTooLarge(error);
        failures++;
        const isRefused = this.options.optional === true && hasStatusCode(error, 403, 404);
        this.refusals = isRefused ? this.refusals + 1 : 0;
        this.noteFailure(error);
        if (isRefused) this.markSynced();
        const ownWaitMs = isRefused ? backoffMs(this.refusals, 200, 15_000) : backoffMs(failures, 200, 2000);
        const askedWaitMs = hasStatusCode(error, 429) ? (error.retryAfterMs ?? 0) : 0;
        await pause(Math.max(ownWaitMs, Math.min(askedWaitMs, LONGEST_ASKED_WAIT_MS)), signal);
      }
    }
  }

  private noteFailure(err: unknown): void {
    const { plural } = this.options.resource;
    this.problem = `Cannot watch ${plural}: ${describeError(err)}`;
    this.forbiddenKind = hasStatusCode(err, 403) ? plural : undefined;
    const isRoutine = hasStatusCode(err, 410) || (this.options.optional && hasStatusCode(err, 404));
    if (!isRoutine && this.failuresSinceEvent++ % FAILURES_PER_WARNING === 0)
      this.log.warn({ err, resource: plural }, 'Cannot watch; trying again');
  }

  /** After a restore of etcd, a watch from a version that is yet to come gets 504, or opens and stays silent. */
  private async isAheadOfServer(): Promise<boolean> {
    const { kube, signal } = this.context;
    const path = pathOf(this.options.resource, { namespace: this.scope.namespace });
    const { metadata } = await kube.request<Page<Raw>>('GET', path, {
      query: { ...this.options.query, limit: 1 },
      timeoutMs: this.options.pageTimeoutMs,
      signal,
    });
    return !isAtLeastVersion(metadata.resourceVersion, this.resourceVersion);
  }

  private async list(): Promise<void> {
    const { kube, signal, relistPageSize, paceRelist, parse } = this.context;
    const { resource, query, pageTimeoutMs: timeoutMs } = this.options;
    const [startedMs, isRelist] = [performance.now(), this.isSynced];
    const ageMs = (): number => performance.now() - startedMs;
    const isPaced = (): boolean => isRelist && ageMs() < LONGEST_PACING_MS;
    const pace: PagePace = (fetchPage) =>
      paceRelist && isPaced() ? paceRelist(fetchPage, ageMs() >= HURRY_AFTER_MS) : fetchPage();
    const wishedSize = typeof relistPageSize === 'function' ? relistPageSize : () => relistPageSize;
    const pageSize = (): number | undefined => (isPaced() && wishedSize()) || undefined;
    const options = { query, signal, pace, pageSize, parse, timeoutMs };
    const vanished = new Set(this.keys());
    let listVersion = '';
    for await (const page of kube.pages<Raw>(resource, this.scope.namespace, options)) {
      listVersion = page.metadata.resourceVersion ?? '';
      for (const raw of page.items) {
        const key = keyOf(raw);
        vanished.delete(key);
        // A list is the truth even when its versions are lower, as after a restore of etcd.
        const known = this.get(key)?.metadata;
        if (known?.uid !== raw.metadata.uid || known?.resourceVersion !== raw.metadata.resourceVersion)
          this.put(raw);
      }
    }
    for (const key of vanished) this.delete(key);
    if (this.resourceVersion === '') this.refusals = 0;
    else this.log.info({ resource: resource.plural, tookMs: Math.round(ageMs()) }, 'Listed again');
    this.resourceVersion = listVersion;
    this.problem = undefined;
    this.markSynced();
  }

  private async watch(onWorking: () => void): Promise<void> {
    const { kube, signal, parse, gatherEventsMs } = this.context;
    const query = {
      ...this.options.query,
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion: this.resourceVersion,
      timeoutSeconds: Math.round(LONGEST_WATCH_SECONDS * (1 - Math.random() / 4)),
    };
    const path = pathOf(this.options.resource, { namespace: this.scope.namespace });
    const stream = await kube.open('GET', path, { query, signal, timeoutMs: LONGEST_SILENCE_MS });
    this.problem = this.forbiddenKind = undefined;
    this.refusals = 0;
    const onEvent = ({ type, object }: WatchEvent<Raw>): void => {
      onWorking();
      this.failuresSinceEvent = 0;
      this.resourceVersion = object.metadata.resourceVersion ?? this.resourceVersion;
      if (type === 'DELETED') this.delete(keyOf(object));
      else if (type !== 'BOOKMARK') this.store(object);
    };
    const openedMs = performance.now();
    await readWatch(stream, onEvent, parse, gatherEventsMs).finally(() => {
      // A load balancer cuts the quiet watch of an idle kind, which has worked all the same.
      if (performance.now() - openedMs > SOUND_WATCH_MS) onWorking();
    });
  }

  private store(raw: Raw): void {
    const known = this.get(keyOf(raw))?.metadata;
    const isOld =
      known?.uid === raw.metadata.uid &&
      isAtLeastVersion(known?.resourceVersion, raw.metadata.resourceVersion);
    if (!isOld) this.put(raw);
  }

  private put(raw: Raw): void {
    if (!isInScope(this.scope, raw.metadata.namespace ?? '')) return;
    let object: T | undefined;
    try {
      object = this.options.slim(raw);
    } catch (err) {
      this.log.error(
        { err, resource: this.options.resource.plural, key: keyOf(raw) },
        'Skipped an unreadable object',
      );
    }
    if (object) this.set(object);
    else this.delete(keyOf(raw));
  }
}

/** Resource versions of one kind are increasing integers. */
export function isAtLeastVersion(version: string | undefined, other: string | undefined): boolean {
  if (!version || !other) return false;
  return version.length === other.length ? version >= other : version.length > other.length;
}
