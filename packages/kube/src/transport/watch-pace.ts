import { SECOND_MS } from '@snug/core/units';

const BUSY_EVENTS_A_SECOND = 20;

/** Lets the events of a busy watch gather, since waking for each one costs more than handling it. */
export class WatchPace {
  private second = 0;
  private events = 0;
  private wasBusy = false;

  constructor(private readonly gatherMs: number) {}

  /** How long to wait before reading on. `isBehind` says that more may be waiting already. */
  restAfter(events: number, isBehind: boolean, nowMs: number): number {
    const second = Math.floor(nowMs / SECOND_MS);
    if (second !== this.second) {
      this.wasBusy = second === this.second + 1 && this.events >= BUSY_EVENTS_A_SECOND;
      [this.second, this.events] = [second, 0];
    }
    this.events += events;
    if (!this.wasBusy || isBehind || this.gatherMs === 0) return 0;
    // To the same moment for every watch, so that one waking serves them all.
    return this.gatherMs - (nowMs % this.gatherMs);
  }
}
