import { SECOND_MS } from '@snug/core/units';

const SHORTEST_WAIT_MS = 20;
const WAIT_PER_WORK = 10;

/**
 * Handles things that change together, such as a pod and its owner, once. The longer a round takes the
 * longer it waits for the next, so the rollout of a DaemonSet with thousands of pods cannot take the CPU.
 */
export class Gatherer<T> {
  private readonly waiting = new Set<T>();
  private waitMs = SHORTEST_WAIT_MS;

  constructor(private readonly handle: (item: T) => void) {}

  add(item: T): void {
    if (this.waiting.size === 0) setTimeout(() => this.handleAll(), this.waitMs);
    this.waiting.add(item);
  }

  private handleAll(): void {
    const startedMs = performance.now();
    for (const item of this.waiting) {
      // A change that the handler itself reports is one that it has seen.
      this.handle(item);
      this.waiting.delete(item);
    }
    this.waitMs = Math.min(SECOND_MS, SHORTEST_WAIT_MS + WAIT_PER_WORK * (performance.now() - startedMs));
  }
}
