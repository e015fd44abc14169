import { Worker, type Job } from 'bullmq';
import { backoffMs, within, type Logger } from '@snug/runtime';
import { TIMER_JOB, type KeyJob, type KeyQueue, type Link } from './key-queue.ts';

// A killed worker's keys stay blocked for the lock plus two checks.
const LOCK_MS = 4000;
const STALL_CHECK_MS = 1500;
const CLOSE_DEADLINE_MS = 5000;
const LONGEST_KEY = 1024;

export type KeyHandler = (key: string) => Promise<void> | void;

/** The receiving end of a queue. A handler that throws is tried again, with a growing delay. */
export class KeyWorker {
  private readonly worker: Worker<KeyJob>;
  private readonly running = new Map<string, Promise<void>>();
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly queue: KeyQueue,
    private readonly link: Link,
    private readonly options: { concurrency: number; handle: KeyHandler; log: Logger },
  ) {
    this.worker = new Worker<KeyJob>(queue.name, (job) => this.process(job), {
      connection: link.client,
      prefix: link.prefix,
      concurrency: options.concurrency,
      skipVersionCheck: true,
      lockDuration: LOCK_MS,
      stalledInterval: STALL_CHECK_MS,
      maxStalledCount: 100,
      runRetryDelay: 500,
    });
    this.worker.on('error', (err) => options.log.debug({ err, queue: queue.name }, 'A worker lost Redis'));
  }

  /** Lets running jobs end. BullMQ's own close hangs when Redis is frozen or gone. */
  async close(): Promise<void> {
    await within(
      CLOSE_DEADLINE_MS,
      this.worker.close().catch(() => {}),
    );
    this.link.client.disconnect();
  }

  private async process({ name, data }: Job<KeyJob>): Promise<void> {
    const key: unknown = data?.key;
    if (typeof key !== 'string' || key.length > LONGEST_KEY) {
      this.options.log.warn({ queue: this.queue.name }, 'Dropped a job without a key');
      return;
    }
    const priority = typeof data.priority === 'number' ? data.priority : undefined;
    if (name === TIMER_JOB) {
      await this.queue.add(key, priority);
      return;
    }
    // Redis forgets what is running when it is flushed, so "never two at once" is kept here too.
    const turn = Promise.resolve(this.running.get(key)).then(() => this.attempt(key, priority));
    this.running.set(key, turn);
    await turn;
    if (this.running.get(key) === turn) this.running.delete(key);
  }

  /** Retries by timer: a job in BullMQ's own back-off would swallow urgent adds of its key. */
  private async attempt(key: string, priority: number | undefined): Promise<void> {
    try {
      await this.options.handle(key);
      this.failures.delete(key);
    } catch (err) {
      const failures = (this.failures.get(key) ?? 0) + 1;
      this.failures.set(key, failures);
      if (failures % 10 === 1)
        this.options.log.warn({ err, key, queue: this.queue.name }, 'A job failed; trying again');
      await this.queue.addLater(key, backoffMs(failures, 250, 5000), priority);
    }
  }
}
