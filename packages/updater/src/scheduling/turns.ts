import { LAST_PRIORITY, type KeyQueue } from '@snug/bus';
import { pause, TokenBucket } from '@snug/runtime';

// VPAs that drift together are ranked together.
const GATHER_MS = 100;
const POLL_MS = 25;
const RESEND_MS = 2000;
const HIGHEST_URGENCY = 5;

export interface TurnRequest {
  urgency: number;
  /** It adds to the replacements that are pending in the cluster. */
  needsSlot: boolean;
}

export interface Lanes {
  evictions: Turns;
  resizes: Turns;
}

export interface TurnsOptions {
  queue: Pick<KeyQueue, 'add'>;
  rate: { perSecond: number; burst: number };
  /** How many more turns that need a slot may be open, leaving aside those that are. */
  freeSlots: () => number;
  /** False while the caches cannot be trusted. */
  isOpen: () => boolean;
  signal: AbortSignal;
}

/**
 * Lets VPAs into the actions queue, the most urgent first, within a rate and a number of slots.
 * The limits live here and not in Redis, where a flush would lift them.
 */
export class Turns {
  private readonly waiting = new Map<string, TurnRequest>();
  /** Those that need no slot, so that a full cluster costs no search of the rest. */
  private readonly slotless = new Map<string, TurnRequest>();
  private readonly granted = new Map<string, TurnRequest & { sentAtMs: number }>();
  /** The urgency of those that have had a turn, and no look since: they may be about to ask again. */
  private readonly served = new Map<string, number>();
  private readonly bucket: TokenBucket;
  private isRunning = false;
  private poll = new AbortController();

  constructor(private readonly options: TurnsOptions) {
    this.bucket = new TokenBucket(options.rate.perSecond, options.rate.burst);
  }

  get hasFreeSlot(): boolean {
    let taken = 0;
    for (const { needsSlot } of this.granted.values()) if (needsSlot) taken++;
    return taken < this.options.freeSlots();
  }

  has(key: string): boolean {
    return this.waiting.has(key) || this.granted.has(key);
  }

  isGranted(key: string): boolean {
    return this.granted.has(key);
  }

  /** The turn's eviction is now counted elsewhere. */
  freeSlotOf(key: string): void {
    const turn = this.granted.get(key);
    if (turn) turn.needsSlot = false;
  }

  request(key: string, request: TurnRequest): void {
    if (this.granted.has(key)) return;
    this.served.delete(key);
    this.waiting.set(key, request);
    if (request.needsSlot) this.slotless.delete(key);
    else this.slotless.set(key, request);
    if (!this.isRunning) void this.run();
  }

  /** For a VPA that knows its next action without a look. That must not get it past a more urgent one that needs a look. */
  requestAgain(key: string, request: TurnRequest): void {
    for (const [other, urgency] of this.served) if (other !== key && urgency > request.urgency) return;
    this.request(key, request);
    this.poll.abort();
    this.poll = new AbortController();
  }

  /** The turn has been taken. A look at the VPA must follow, which requests another or ends this. */
  finish(key: string): void {
    const turn = this.granted.get(key);
    this.end(key);
    if (turn) this.served.set(key, turn.urgency);
  }

  /** No turn is wanted. */
  end(key: string): void {
    for (const turns of [this.waiting, this.slotless, this.granted, this.served]) turns.delete(key);
  }

  private async run(): Promise<void> {
    const { signal } = this.options;
    this.isRunning = true;
    await pause(GATHER_MS, signal);
    while (!signal.aborted && this.waiting.size + this.granted.size > 0) {
      this.resendLost();
      if (!this.options.isOpen() || this.eligible.size === 0) {
        await pause(POLL_MS, this.poll.signal);
        continue;
      }
      await this.bucket.take(signal);
      // The wait for a token may have been long.
      const [key, request] = this.mostUrgent() ?? [];
      if (key === undefined || !request) continue;
      this.end(key);
      this.send(key, request);
    }
    this.isRunning = false;
  }

  private get eligible(): ReadonlyMap<string, TurnRequest> {
    return this.hasFreeSlot ? this.waiting : this.slotless;
  }

  private mostUrgent(): [string, TurnRequest] | undefined {
    let best: [string, TurnRequest] | undefined;
    for (const entry of this.eligible) if (!best || entry[1].urgency > best[1].urgency) best = entry;
    return best;
  }

  private resendLost(): void {
    for (const [key, turn] of this.granted)
      if (performance.now() - turn.sentAtMs > RESEND_MS) this.send(key, turn);
  }

  private send(key: string, request: TurnRequest): void {
    this.granted.set(key, { ...request, sentAtMs: performance.now() });
    void this.options.queue.add(key, LAST_PRIORITY * (1 - request.urgency / HIGHEST_URGENCY));
  }
}
