import { Queue, type JobsOptions } from 'bullmq';
import type { Logger } from '@snug/runtime';
import type { RedisClient } from './redis-client.ts';

export const QUEUE_NAMES = ['drift', 'actions', 'receipts', 'capacity'] as const;
export type QueueName = (typeof QUEUE_NAMES)[number];

/** The least urgent priority that BullMQ takes. */
export const LAST_PRIORITY = 2 ** 21 - 1;
export const TIMER_JOB = 'timer';
const BATCH_SIZE = 500;
/** Without a worker, the keys of VPAs that come and go would fill Redis, and then no worker could start on them. */
const MOST_WAITING = 20_000;
const JOBS_BETWEEN_COUNTS = 1000;

/** A job carries a key and never an order, so a repeated, stale or forged one is harmless. */
export interface KeyJob {
  key: string;
  priority?: number;
}

export interface QueueDepth {
  waiting: number;
  active: number;
  timers: number;
}

export interface Link {
  client: RedisClient;
  prefix: string;
}

interface BulkJob {
  name: string;
  data: KeyJob;
  opts: JobsOptions;
}

/** The sending end of a queue. Adding never rejects and never waits for an absent Redis or a full queue: it answers false. */
export class KeyQueue {
  private queue?: Queue<KeyJob>;
  private batch = new Map<string, BulkJob>();
  private sending?: Promise<boolean>;
  private uncountedJobs = 0;

  constructor(
    readonly name: QueueName,
    private readonly link: () => Link | undefined,
    private readonly log: Logger,
  ) {}

  /** One waiting job a key; a key added while its job runs is run again afterwards. Priority 1 goes first. */
  add(key: string, priority?: number): Promise<boolean> {
    const rank =
      priority === undefined ? undefined : Math.max(1, Math.min(LAST_PRIORITY, Math.round(priority)));
    const opts = { priority: rank, deduplication: { id: key, keepLastIfActive: true } };
    return this.send(key, { name: 'key', data: { key, priority: rank }, opts });
  }

  /** Adds the key after a delay, in place of its earlier timer. A timer never holds up an `add`. */
  addLater(key: string, delayMs: number, priority?: number): Promise<boolean> {
    const id = `timer:${key}`;
    const opts = {
      delay: Math.max(1, Math.ceil(delayMs)),
      deduplication: { id, replace: true, keepLastIfActive: true },
    };
    return this.send(id, { name: TIMER_JOB, data: { key, priority }, opts });
  }

  /** Undefined without Redis. */
  async depth(): Promise<QueueDepth | undefined> {
    const counts = await this.open()
      ?.getJobCounts('wait', 'prioritized', 'active', 'delayed')
      .catch(() => undefined);
    if (!counts) return undefined;
    const { wait = 0, prioritized = 0, active = 0, delayed = 0 } = counts;
    return { waiting: wait + prioritized, active, timers: delayed };
  }

  async flush(): Promise<void> {
    await this.sending;
  }

  /** Jobs of one turn of the event loop travel together, which costs a quarter of sending each alone. */
  private send(id: string, job: BulkJob): Promise<boolean> {
    const isFirst = this.batch.size === 0;
    this.batch.set(id, job);
    if (isFirst || !this.sending) this.sending = new Promise(setImmediate).then(() => this.sendBatch());
    return this.sending;
  }

  private async sendBatch(): Promise<boolean> {
    const jobs = [...this.batch.values()];
    this.batch = new Map();
    try {
      const queue = this.open();
      if (!queue || (await this.isFull(jobs.length))) return false;
      for (let start = 0; start < jobs.length; start += BATCH_SIZE)
        await queue.addBulk(jobs.slice(start, start + BATCH_SIZE));
      return true;
    } catch (err) {
      this.log.debug({ err, queue: this.name }, 'Could not add jobs');
      return false;
    }
  }

  /** Counts now and then, and each time while the queue is full. */
  private async isFull(newJobs: number): Promise<boolean> {
    this.uncountedJobs += newJobs;
    if (this.uncountedJobs < JOBS_BETWEEN_COUNTS) return false;
    if (((await this.depth())?.waiting ?? 0) >= MOST_WAITING) return true;
    this.uncountedJobs = 0;
    return false;
  }

  private open(): Queue<KeyJob> | undefined {
    const link = this.link();
    if (!link) return undefined;
    this.queue ??= new Queue<KeyJob>(this.name, {
      connection: link.client,
      prefix: link.prefix,
      skipWaitingForReady: true,
      skipVersionCheck: true,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    }).on('error', () => {}); // The bus reports outages, once.
    return this.queue;
  }
}
