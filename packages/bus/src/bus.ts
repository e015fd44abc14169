import { randomUUID } from 'node:crypto';
import { describeError, repeat, type Logger } from '@snug/runtime';
import { KeyQueue, type Link, type QueueName } from './key-queue.ts';
import { KeyWorker, type KeyHandler } from './key-worker.ts';
import { connectRedis, type RedisClient, type RedisSettings } from './redis-client.ts';

const HEARTBEAT_MS = 1000;
// A script that writes, as every job is: a Redis that is full, read-only or closed to scripts counts as down.
const READ_EPOCH = "redis.call('SET', KEYS[1], ARGV[1], 'NX') return redis.call('GET', KEYS[1])";

export interface BusOptions {
  redis: RedisSettings;
  /** Tells this cluster's keys from another's. Until it resolves, the bus is down. */
  clusterId: Promise<string>;
  log: Logger;
}

/** The queues of one cluster. Redis may be lost or flushed at any moment: `onRecovered` says when to refill it. */
export class Bus {
  /** Why Redis cannot be used, or undefined while it can. */
  problem: string | undefined;

  private readonly client: RedisClient;
  private readonly prefix: Promise<string>;
  private readonly queues = new Map<QueueName, KeyQueue>();
  private readonly workers: KeyWorker[] = [];
  private readonly listeners = { lost: [] as (() => void)[], recovered: [] as (() => void)[] };
  private readonly closing = new AbortController();
  private link?: Link;
  private epoch?: string;
  private connectionError?: unknown;
  private hasReportedOutage = false;

  constructor(private readonly options: BusOptions) {
    this.problem = `Not yet connected to Redis at ${options.redis.label}`;
    // Not 0, for no limit: BullMQ adds its own share to the figure.
    this.client = connectRedis(options.redis, 'producer').setMaxListeners(50);
    // A Cluster's own error says only that no member answered.
    this.client.on('error', (error: Error & { lastNodeError?: Error }) => {
      this.connectionError = error.lastNodeError ?? error;
    });
    // The braces keep all keys in one slot of a Redis Cluster.
    this.prefix = options.clusterId.then((id) => `{snug-${id}}`);
    this.prefix.then(
      (prefix) => this.startHeartbeat(prefix),
      () => {},
    );
  }

  queue(name: QueueName): KeyQueue {
    const queue =
      this.queues.get(name) ??
      new KeyQueue(name, () => (this.problem ? undefined : this.link), this.options.log);
    this.queues.set(name, queue);
    return queue;
  }

  /** Takes the queue's jobs until the bus closes, never two of one key at once. */
  work(name: QueueName, concurrency: number, handle: KeyHandler): void {
    const start = (prefix: string): void => {
      if (this.closing.signal.aborted) return;
      const client = connectRedis(this.options.redis, 'worker').on('error', () => {});
      this.workers.push(
        new KeyWorker(this.queue(name), { client, prefix }, { concurrency, handle, log: this.options.log }),
      );
    };
    this.prefix.then(start, () => {});
  }

  onLost(listener: () => void): void {
    this.listeners.lost.push(listener);
  }

  /** Called whenever Redis becomes usable or turns out to have been flushed: jobs and timers may be gone. */
  onRecovered(listener: () => void): void {
    this.listeners.recovered.push(listener);
  }

  /** Lets running jobs end, and takes no more. */
  async stopWorking(): Promise<void> {
    await Promise.all(this.workers.splice(0).map((worker) => worker.close()));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.stopWorking();
    await Promise.all([...this.queues.values()].map((queue) => queue.flush()));
    this.client.disconnect();
  }

  /** One look at Redis now, which also updates `problem`. */
  async check(): Promise<string | undefined> {
    const key = `${await this.prefix}:epoch`;
    try {
      this.noteUp(String(await this.client.eval(READ_EPOCH, 1, key, randomUUID())));
    } catch (error) {
      if (this.client.status === 'ready') this.connectionError = error;
      this.noteDown(this.connectionError);
    }
    return this.problem;
  }

  private startHeartbeat(prefix: string): void {
    this.link = { client: this.client, prefix };
    this.client.on('ready', () => void this.check());
    repeat(HEARTBEAT_MS, { action: 'check Redis', log: this.options.log, signal: this.closing.signal }, () =>
      this.check(),
    );
  }

  private noteUp(epoch: string): void {
    if (!this.problem && epoch === this.epoch) return;
    this.options.log.info(
      { redis: this.options.redis.label },
      this.problem ? 'Connected to Redis' : 'Redis was flushed',
    );
    this.problem = this.connectionError = undefined;
    this.hasReportedOutage = false;
    this.epoch = epoch;
    for (const listener of this.listeners.recovered) listener();
  }

  private noteDown(cause: unknown): void {
    const isStillConnecting = cause === undefined && this.epoch === undefined;
    if (this.closing.signal.aborted || isStillConnecting) return;
    const detail = cause === undefined ? 'the connection was closed' : describeError(cause);
    this.problem = `Cannot use Redis at ${this.options.redis.label}: ${detail}. Start it, or correct REDIS_URL`;
    if (this.hasReportedOutage) return;
    this.hasReportedOutage = true;
    this.options.log.warn({ problem: this.problem }, 'Redis is unavailable; trying again');
    for (const listener of this.listeners.lost) listener();
  }
}
