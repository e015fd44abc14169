import { randomBytes } from 'node:crypto';
import { RECOMMENDER_ANNOTATIONS } from '@snug/core/annotations';
import { keyOf } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import {
  API,
  Cache,
  LeaseLock,
  newIdentity,
  SHARD_COUNT,
  slimMeta,
  type Lease,
  type WatchContext,
} from '@snug/kube';
import { pause, repeat } from '@snug/runtime';
import type { ShardingOptions } from '../options.ts';
import { fairShare, shardOf } from './shares.ts';

const SHARDING_LABEL = RECOMMENDER_ANNOTATIONS.shardingGroup.key;
const LONGEST_LOOK_GAP_MS = 250;
const MOST_REMEMBERED_NAMESPACES = 10_000;

export interface ShardHooks {
  /** The set of namespaces has changed. */
  onChange(): void;
  /** Saves the history of namespaces that are about to go to another recommender. */
  handOver(isLeaving: (namespace: string) => boolean): Promise<void>;
}

/**
 * Splits the namespaces among recommenders. Each shard is a Lease, so it never has two writers; each
 * recommender also keeps a Lease of its own, by which the others count it and work out their share.
 */
export class Shards {
  private readonly identity = newIdentity();
  private readonly leases: Cache<Lease>;
  private readonly membership: LeaseLock;
  private readonly memberName: string;
  private readonly locks: LeaseLock[];
  private readonly held = new Set<number>();
  /** When each member's Lease last changed, on this process's clock. */
  private readonly heardAtMs = new Map<string, number>();
  private readonly shardByNamespace = new Map<string, number>();
  private readonly stopping = new AbortController();
  private balancing: Promise<void> | undefined;
  private hasLeft = false;
  /** By shard: when a claim that ended in an error may be repeated. */
  private readonly retryAtMs = new Map<number, number>();
  private warnedAtMs = -Infinity;
  private renewing: Promise<unknown> | undefined;

  constructor(
    private readonly context: WatchContext,
    private readonly options: ShardingOptions,
    private readonly hooks: ShardHooks,
  ) {
    const { leaseNamespace: namespace, leasePrefix, timing } = options;
    const lock = (name: string): LeaseLock =>
      new LeaseLock(
        context.kube,
        { namespace, name, labels: { [SHARDING_LABEL]: leasePrefix } },
        timing,
        this.identity,
      );
    this.memberName = `${leasePrefix}-member-${randomBytes(5).toString('hex')}`;
    this.membership = lock(this.memberName);
    this.locks = Array.from({ length: SHARD_COUNT }, (_, shard) => lock(this.shardName(shard)));
    this.leases = new Cache(context, {
      resource: API.leases,
      scope: { namespace },
      query: { labelSelector: `${SHARDING_LABEL}=${leasePrefix}` },
      slim: (raw: Lease): Lease => ({ metadata: slimMeta(raw), spec: raw.spec }),
    });
    this.leases.onChange((after, before) => this.hear(after, (after ?? before)?.metadata.name ?? ''));
  }

  get count(): number {
    return this.held.size;
  }

  /** Those that no recommender holds, as far as this one can see. */
  get unownedCount(): number {
    return this.locks.filter((lock, shard) => !this.held.has(shard) && lock.remainingMs <= 0).length;
  }

  /** Its VPAs are followed. That outlasts a slow renewal, which would otherwise cost their unsaved history. */
  serves(namespace: string): boolean {
    return this.held.has(this.shardFor(namespace));
  }

  /** False from the moment that the shard's Lease may have run out, even before that is acted on. */
  owns(namespace: string): boolean {
    const shard = this.shardFor(namespace);
    return this.held.has(shard) && this.locks[shard]?.isHeld === true;
  }

  async start(): Promise<void> {
    const { log, signal } = this.context;
    await this.leases.synced();
    // Renewals go on while the last checkpoints are written.
    repeat(this.options.timing.retryPeriodMs, { action: 'renew the Leases', log, signal }, () =>
      this.renew(),
    );
    this.balancing = this.keepBalanced();
  }

  /** Takes and gives no more shards. */
  async freeze(): Promise<void> {
    this.stopping.abort();
    await this.balancing;
  }

  async release(): Promise<void> {
    const locks = [...this.held].flatMap((shard) => this.locks[shard] ?? []);
    this.held.clear();
    this.hasLeft = true;
    await this.renewing;
    await Promise.allSettled([...locks.map((lock) => lock.release()), this.deleteLease(this.memberName)]);
  }

  private async renew(): Promise<void> {
    if (this.hasLeft) return;
    const locks = [...this.held]
      .flatMap((shard) => this.locks[shard] ?? [])
      .filter(({ isUncontested }) => isUncontested);
    const renewals = [this.membership, ...locks].map((lock) => lock.tryHold());
    this.renewing = Promise.allSettled(renewals);
    await this.renewing;
    await Promise.all(renewals);
  }

  private async keepBalanced(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted && !this.context.signal.aborted) {
      // Taken first, since a Lease may run out just after the round has passed it by.
      const expiryMs = this.nextExpiryMs();
      await this.balance().catch((err: unknown) =>
        this.context.log.debug({ err }, 'Could not balance the shards'),
      );
      const untilExpiryMs = Math.max(0, Math.min(expiryMs, this.nextExpiryMs()) - performance.now());
      await pause(Math.min(this.options.timing.retryPeriodMs, LONGEST_LOOK_GAP_MS, untilExpiryMs), signal);
    }
  }

  /** On the clock of `performance.now`. */
  private nextExpiryMs(): number {
    const remainingMs = this.locks.map((lock) => lock.remainingMs).filter((ms) => ms > 0);
    return performance.now() + Math.min(...remainingMs);
  }

  private async balance(): Promise<void> {
    const lost = [...this.held].filter((shard) => !this.locks[shard]?.isUncontested);
    for (const shard of lost) this.held.delete(shard);
    if (lost.length > 0) this.announce('Lost shards');
    if (!this.membership.isHeld) return;

    const share = fairShare(this.liveMembers(), this.memberName);
    if (this.held.size > share) return this.giveUp([...this.held].slice(share));
    const before = this.held.size;
    for (const [shard, lock] of this.locks.entries()) {
      // A dead replica's successor would wait out a whole Lease again, so its shards are taken and passed on.
      const isOrphan = lock.holder !== undefined && lock.remainingMs <= 0;
      if (this.held.has(shard) || (this.held.size >= share && !isOrphan)) continue;
      const isFree = lock.holder === this.identity || lock.remainingMs <= 0;
      if (!isFree) continue;
      if (await this.claim(shard, lock)) this.held.add(shard);
      // A failed claim forgets the Lease, and a winner that dies at once sends no further event.
      else if (lock.holder === undefined) lock.observe(this.leaseNamed(this.shardName(shard)));
    }
    if (this.held.size > before) this.announce('Took shards');
  }

  private async claim(shard: number, lock: LeaseLock): Promise<boolean> {
    if (performance.now() < (this.retryAtMs.get(shard) ?? 0)) return false;
    try {
      return await lock.tryHold();
    } catch (err) {
      const nowMs = performance.now();
      this.retryAtMs.set(shard, nowMs + this.options.timing.retryPeriodMs);
      if (nowMs - this.warnedAtMs < MINUTE_MS) return false;
      this.warnedAtMs = nowMs;
      this.context.log.warn({ err, shard }, 'Could not take a shard, so its VPAs stand still; trying again');
      return false;
    }
  }

  private async giveUp(shards: number[]): Promise<void> {
    await this.hooks.handOver((namespace) => shards.includes(this.shardFor(namespace)));
    for (const shard of shards) this.held.delete(shard);
    this.announce('Gave up shards');
    // Waits for writes that were under way, and for a renewal that would take the Lease back.
    await Promise.all([this.hooks.handOver(() => false), this.renewing]);
    await Promise.allSettled(shards.flatMap((shard) => this.locks[shard]?.release() ?? []));
  }

  private announce(what: string): void {
    this.context.log.info({ shards: [...this.held].sort((a, b) => a - b) }, what);
    this.hooks.onChange();
  }

  private hear(lease: Lease | undefined, name: string): void {
    const shard = /-shard-(\d+)$/.exec(name)?.[1];
    if (shard !== undefined) {
      if (!this.held.has(Number(shard))) this.locks[Number(shard)]?.observe(lease);
    } else if (lease) this.heardAtMs.set(name, performance.now());
    else this.heardAtMs.delete(name);
  }

  /** The Lease of a member that has died is deleted, so that they do not pile up. */
  private liveMembers(): string[] {
    if (this.leases.problem) return [...this.heardAtMs.keys()];
    for (const [name, heardAtMs] of this.heardAtMs) {
      const lease = this.leaseNamed(name);
      if (performance.now() - heardAtMs < (lease?.spec?.leaseDurationSeconds ?? 0) * 1000) continue;
      this.heardAtMs.delete(name);
      void this.deleteLease(name).catch(() => {});
    }
    return [...this.heardAtMs.keys()];
  }

  private shardName(shard: number): string {
    return `${this.options.leasePrefix}-shard-${shard}`;
  }

  private leaseNamed(name: string): Lease | undefined {
    return this.leases.get(keyOf({ metadata: { name, namespace: this.options.leaseNamespace } }));
  }

  private deleteLease(name: string): Promise<boolean> {
    return this.context.kube.delete(
      API.leases,
      { namespace: this.options.leaseNamespace, name },
      { urgent: true },
    );
  }

  private shardFor(namespace: string): number {
    if (this.shardByNamespace.size >= MOST_REMEMBERED_NAMESPACES) this.shardByNamespace.clear();
    const shard = this.shardByNamespace.get(namespace) ?? shardOf(namespace);
    this.shardByNamespace.set(namespace, shard);
    return shard;
  }
}
