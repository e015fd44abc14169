import { setFlagsFromString } from 'node:v8';

/**
 * Trades a little CPU for a heap that stays near its live size. By default V8 grows the young generation
 * to 32 MiB during the first lists and lets the old one reach up to four times what is live.
 * These flags are read at each use, so they work however the process was started. Call before a role's code is
 * loaded: that alone grows the young generation, and Node 24 does not give those pages back.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
  // For so small a young generation, waiting for helper threads takes longer than the work.
  setFlagsFromString('--no-parallel-scavenge');
  // With inlining, the mid-tier compiler takes up to 15 MiB for one function, which malloc then keeps.
  setFlagsFromString('--no-maglev-inlining');
}

/**
 * Call before the first lists. All that they build lives on, so V8 would make later objects from the same code in the
 * old generation. A review's garbage would then pile up there, and call for a full collection every few seconds.
 */
export function keepGarbageYoung(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}

/** Has each full collection return its free pages, for more CPU. Node 24 otherwise keeps all that a burst of work took. */
export function returnFreePages(isWanted: boolean): void {
  setFlagsFromString(isWanted ? '--optimize-for-size' : '--no-optimize-for-size');
}
