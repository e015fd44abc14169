import { pause } from './timers.ts';

/** Starts full. A rate of zero or less is no limit. */
export class TokenBucket {
  private tokens: number;
  private filledAtMs = performance.now();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
  }

  /** Takes a token, on credit if need be, and says how long to wait before using it. */
  reserveMs(nowMs: number = performance.now()): number {
    if (this.perSecond <= 0) return 0;
    const earned = (Math.max(0, nowMs - this.filledAtMs) * this.perSecond) / 1000;
    this.tokens = Math.min(this.burst, this.tokens + earned) - 1;
    this.filledAtMs = nowMs;
    return Math.max(0, (-this.tokens * 1000) / this.perSecond);
  }

  async take(signal?: AbortSignal): Promise<void> {
    const waitMs = this.reserveMs();
    if (waitMs > 0) await pause(waitMs, signal);
  }
}
