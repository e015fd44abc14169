import { readdirSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';

// Enough to yield at once, and not so much that a busy host starves the collector's helpers.
const NICER_BY = 10;
const NICEST = 19;

/**
 * For the `node` that runs a role, since it cannot be set later. Four helper threads take every core of a small host
 * while code warms up, and each holds memory of its own.
 */
export const ONE_HELPER_THREAD = '--v8-pool-size=1';

/**
 * Lets the main thread go before V8's compiler and collector threads. On few cores, those otherwise take its core
 * for milliseconds at a time while new code warms up. Only Linux has a priority for each thread.
 */
export function putMainThreadFirst(): void {
  if (process.platform !== 'linux') return;
  try {
    const priority = Math.min(NICEST, getPriority() + NICER_BY);
    for (const thread of readdirSync('/proc/self/task').map(Number))
      if (thread !== process.pid) setPriority(thread, priority);
  } catch {
    // A sandbox may forbid this, which costs only latency.
  }
}
