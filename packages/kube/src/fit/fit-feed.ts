import { isFinished, isUnschedulable, keyOf, type KubeObject, type Node, type Pod } from '@snug/core/api';
import { belongsToNode, DEPLOYMENT_POD_LABEL, effectiveRequests, FitSnapshot } from '@snug/core/fit';
import { readOffers, type Offers } from '@snug/core/node-groups';
import { repeat } from '@snug/runtime';
import { Cache } from '../cache/cache.ts';
import type { Store } from '../cache/store.ts';
import { slimNode } from '../slim/cluster.ts';
import { slimPod } from '../slim/pod.ts';
import { API } from '../transport/resources.ts';
import { LINK_MAPS, OFFERS_KEY, watchConfigMap, type LinkContext } from './link-maps.ts';
import { bareMeta, watchStorage } from './storage-caches.ts';

export interface FitFeedOptions {
  /** Loads only nodes, daemon pods and mirror pods: enough for `largestRooms`, and for nothing else. */
  roomsOnly?: boolean;
  /** The process's own pod cache. It is used if it covers every namespace. */
  pods?: Cache<Pod>;
}

interface Source {
  readonly forbiddenKind?: string;
  problem: string | undefined;
  synced(): Promise<void>;
}

// Most pods are a Deployment's, and a Pending pod takes no room.
const POSSIBLE_RESIDENTS = { labelSelector: `!${DEPLOYMENT_POD_LABEL}`, fieldSelector: 'spec.nodeName!=' };
const CHORE_INTERVAL_MS = 5000;
const ROOM_NOTICE_DELAY_MS = 100;

/** Keeps a `FitSnapshot` in step with the cluster, and with what `snug nodes` has on offer. */
export class FitFeed {
  readonly snapshot = new FitSnapshot(Date.now);
  readonly nodes: Cache<Node>;
  readonly pods: Cache<Pod>;
  private readonly required: Source[];
  private readonly optional: Source[] = [];
  private readonly chores: (() => void)[] = [];
  private readonly roomListeners: (() => void)[] = [];
  /** Without the right to read a kind, volumes go unchecked. Any other failure is a broken watch. */
  private storageCaches: Cache<KubeObject>[] = [];
  private roomNotice?: NodeJS.Timeout;
  private offers?: Offers;

  constructor(context: LinkContext, { roomsOnly = false, pods }: FitFeedOptions = {}) {
    const isScoped = Boolean(context.scope?.namespace || context.scope?.ignoredNamespaces?.length);
    const slim = (raw: Pod): Pod | undefined => (!roomsOnly || belongsToNode(raw) ? slimPod(raw) : undefined);
    const query = roomsOnly ? POSSIBLE_RESIDENTS : undefined;
    this.pods = pods && !isScoped ? pods : new Cache(context, { resource: API.pods, slim, query, scope: {} });
    this.nodes = new Cache(context, { resource: API.nodes, slim: slimNode });
    this.required = [this.nodes, this.pods];
    follow(this.nodes, (after, before) => this.nodeChanged(after, before));
    follow(this.pods, (after, before) => this.podChanged(after, before));
    this.followOffers(context);
    if (!roomsOnly) this.followSurroundings(context);
    repeat(CHORE_INTERVAL_MS, { ...context, action: 'refresh the fit model' }, () => this.doChores());
  }

  /** Why the snapshot may be stale. */
  get problem(): string | undefined {
    const broken =
      this.required.find(({ problem }) => problem) ??
      this.storageCaches.find(({ problem, isReadable }) => problem && isReadable);
    return broken?.problem;
  }

  /** What it does without. */
  get forbiddenKinds(): string[] {
    return this.optional.flatMap(({ forbiddenKind }) => forbiddenKind ?? []);
  }

  get isNodeScalerRunning(): boolean {
    return Date.now() < (this.offers?.untilMs ?? 0);
  }

  async synced(): Promise<void> {
    await Promise.all([...this.required, ...this.optional].map((source) => source.synced()));
    this.doChores();
  }

  /** Called, at most ten times a second, when a pod that fitted nowhere may fit now. */
  onRoom(listener: () => void): void {
    this.roomListeners.push(listener);
  }

  private noteRoom(): void {
    if (this.roomNotice || this.roomListeners.length === 0) return;
    this.roomNotice = setTimeout(() => {
      this.roomNotice = undefined;
      for (const listener of this.roomListeners) listener();
    }, ROOM_NOTICE_DELAY_MS).unref();
  }

  private doChores(): void {
    for (const chore of this.chores) chore();
  }

  private nodeChanged(after: Node | undefined, before: Node | undefined): void {
    // Most updates are heartbeats.
    const essence = (node: Node | undefined): string =>
      JSON.stringify([node?.metadata.labels, node?.metadata.annotations, node?.spec, node?.status]);
    if (essence(after) === essence(before)) return;
    if (after) this.snapshot.setNode(after);
    else if (before) this.snapshot.removeNode(before.metadata.name);
    this.noteRoom();
  }

  private podChanged(after: Pod | undefined, before: Pod | undefined): void {
    if (after) this.snapshot.setPod(after);
    else if (before) this.snapshot.removePod(keyOf(before));
    if (!before || this.roomListeners.length === 0) return;
    // It was first in line for the room that an eviction would free.
    if (isUnschedulable(before) && !(after && isUnschedulable(after))) this.noteRoom();
    if (!before.spec.nodeName) return;
    if (!after || isFinished(after)) return this.noteRoom();
    const [held, holds] = [effectiveRequests(before), effectiveRequests(after)];
    if (holds.cpu < held.cpu || holds.memory < held.memory) this.noteRoom();
  }

  private followOffers(context: LinkContext): void {
    const apply = (): void => {
      const templates = (this.isNodeScalerRunning && this.offers?.templates) || [];
      if (JSON.stringify(templates) === JSON.stringify(this.snapshot.offers)) return;
      this.snapshot.offers = templates;
      this.noteRoom();
    };
    const cache = watchConfigMap(context, LINK_MAPS.offers);
    cache.onChange((map) => {
      this.offers = readOffers(map?.data?.[OFFERS_KEY]);
      apply();
    });
    this.optional.push(cache);
    this.chores.push(apply);
  }

  private followSurroundings(context: LinkContext): void {
    const { namespaceLabels } = this.snapshot.index;
    const namespaces = new Cache<KubeObject>(context, {
      resource: API.namespaces,
      slim: (raw) => ({ metadata: { ...bareMeta(raw), labels: raw.metadata.labels } }),
    });
    namespaces.onChange((after, before) => {
      if (after) namespaceLabels.set(after.metadata.name, after.metadata.labels ?? {});
      else if (before) namespaceLabels.delete(before.metadata.name);
    });
    this.required.push(namespaces);

    const { storage, caches } = watchStorage(context);
    this.optional.push(...caches);
    this.storageCaches = caches;
    this.chores.push(() => {
      this.snapshot.storage = caches.every(({ isReadable }) => isReadable) ? storage : undefined;
    });
  }
}

function follow<T extends KubeObject>(store: Store<T>, listener: Parameters<Store<T>['onChange']>[0]): void {
  for (const object of store.values()) listener(object, undefined);
  store.onChange(listener);
}
