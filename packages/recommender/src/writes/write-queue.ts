import { MINUTE_MS, SECOND_MS } from '@snug/core/units';
import { backoffMs } from '@snug/runtime';

// Enough for a small cluster never to wait.
const PACED_BURST = 200;
const GATHER_MS = 5 * SECOND_MS;
/** The relative change of a target from which the updater, by default, finds it worth a disruption. */
export const NOTABLE_WEIGHT = 0.1;
/** Targets that flicker between two buckets never stop, so lighter writes get a fifth as far on the budget. */
const LIGHT_WRITE_COST = 5;

/** `now` goes first. `routine` is spread out by its callers. `paced` shares a budget, the heaviest first. */
export type Lane = 'now' | 'routine' | 'paced';

export interface WriteQueueOptions<Job> {
  workers: number;
  pacedPerMinute(): number;
  write(job: Job): Promise<void>;
  onError(job: Job, error: unknown, failures: number): void;
}

/**
 * How long to wait once the budget is spent. Every role wakes for a write, so writes that come together take less CPU.
 * A large fleet waits less, since what it earns beyond the burst would be lost.
 */
export function pacedWaitMs(tokens: number, tokensPerMs: number): number {
  return Math.ceil(Math.max((1 - tokens) / tokensPerMs, Math.min(GATHER_MS, PACED_BURST / 2 / tokensPerMs)));
}

/** Each job waits once and runs alone. One that fails is tried again, later each time. */
export class WriteQueue<Job> {
  private readonly unpaced = { now: new Set<Job>(), routine: new Set<Job>() };
  private readonly paced = new Map<Job, number>();
  private readonly running = new Map<Job, Promise<void>>();
  private readonly failures = new Map<Job, number>();
  private readonly backingOff = new Set<Job>();
  private tokens = PACED_BURST;
  private filledAtMs = performance.now();
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(private readonly options: WriteQueueOptions<Job>) {}

  get length(): number {
    return this.unpaced.now.size + this.unpaced.routine.size + this.paced.size;
  }

  /** A job that is waiting already keeps the quicker of the two lanes, and the greater weight. */
  add(job: Job, lane: Lane, weight = 0): void {
    const { now, routine } = this.unpaced;
    if (now.has(job) || (lane !== 'now' && routine.has(job))) return;
    if (lane === 'paced') {
      this.paced.set(job, Math.max(weight, this.paced.get(job) ?? 0));
    } else {
      this.cancel(job);
      this.unpaced[lane].add(job);
    }
    this.startWork();
  }

  cancel(job: Job): void {
    this.unpaced.now.delete(job);
    this.unpaced.routine.delete(job);
    this.paced.delete(job);
  }

  /** The job's write, if it is under way. */
  runOf(job: Job): Promise<void> | undefined {
    return this.running.get(job);
  }

  /** Resolves once the writes that are under way have ended. */
  async settled(): Promise<void> {
    await Promise.all(this.running.values());
  }

  stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    return this.settled();
  }

  private startWork(): void {
    while (!this.isStopped && this.running.size < this.options.workers) {
      const job =
        this.firstFree(this.unpaced.now) ?? this.firstFree(this.unpaced.routine) ?? this.nextPaced();
      if (job === undefined) return;
      this.cancel(job);
      // It starts on a later turn, so that a write which adds a job finds this one marked as running.
      this.running.set(
        job,
        Promise.resolve().then(() => this.run(job)),
      );
    }
  }

  private async run(job: Job): Promise<void> {
    try {
      await this.options.write(job);
      this.failures.delete(job);
    } catch (error) {
      const failures = (this.failures.get(job) ?? 0) + 1;
      this.failures.set(job, failures);
      this.options.onError(job, error, failures);
      this.backingOff.add(job);
      const retry = (): void => {
        this.backingOff.delete(job);
        this.add(job, 'routine');
        this.startWork();
      };
      // Quick enough to resume soon after an outage; slow for a write that is refused for good.
      setTimeout(retry, backoffMs(failures, 250, failures < 30 ? 5 * SECOND_MS : MINUTE_MS)).unref();
    }
    this.running.delete(job);
    this.startWork();
  }

  private isFree(job: Job): boolean {
    return !this.running.has(job) && !this.backingOff.has(job);
  }

  private firstFree(jobs: Set<Job>): Job | undefined {
    for (const job of jobs) if (this.isFree(job)) return job;
    return undefined;
  }

  private nextPaced(): Job | undefined {
    if (this.paced.size === 0) return undefined;
    const nowMs = performance.now();
    const perMs = this.options.pacedPerMinute() / MINUTE_MS;
    this.tokens = Math.min(PACED_BURST, this.tokens + (nowMs - this.filledAtMs) * perMs);
    this.filledAtMs = nowMs;
    if (this.tokens < 1) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.startWork(), pacedWaitMs(this.tokens, perMs)).unref();
      return undefined;
    }

    let heaviest: Job | undefined;
    let most = Number.NEGATIVE_INFINITY;
    for (const [job, weight] of this.paced) {
      if (weight > most && this.isFree(job)) [heaviest, most] = [job, weight];
    }
    if (heaviest !== undefined) this.tokens -= most < NOTABLE_WEIGHT ? LIGHT_WRITE_COST : 1;
    return heaviest;
  }
}
