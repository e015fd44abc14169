import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from './logger.ts';

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits, and returns early without an error when the signal fires. */
export async function pause(durationMs: number, signal?: AbortSignal): Promise<void> {
  await delay(Math.min(Math.max(0, durationMs), LONGEST_TIMER_MS), undefined, { signal }).catch(() => {});
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Doubles with each failure from the first (1), with jitter so that replicas do not retry in step. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** (failures - 1)) * (0.75 + Math.random() / 4);
}

/** The work's result, or undefined when it takes too long. The work itself goes on. */
export async function within<T>(timeoutMs: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, timeoutMs, undefined);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

export interface Chore {
  /** Names the work in the log when it fails: "renew the lease". */
  action: string;
  log: Logger;
  signal: AbortSignal;
}

/** Runs `work` now and then `intervalMs` after each run, until the signal fires. A failure is logged. */
export function repeat(intervalMs: number, { action, log, signal }: Chore, work: () => unknown): void {
  const loop = async (): Promise<void> => {
    while (!signal.aborted) {
      try {
        await work();
      } catch (err) {
        if (!signal.aborted) log.warn({ err }, `Could not ${action}`);
      }
      await pause(intervalMs, signal);
    }
  };
  void loop();
}

/** Tries until it works, logging the first failure and every tenth. Rejects only when the signal fires. */
export async function persist<T>({ action, log, signal }: Chore, work: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (err) {
      if (failures % 10 === 1 && !signal.aborted) log.warn({ err }, `Could not ${action}; trying again`);
      await pause(backoffMs(failures, 200, 2000), signal);
    }
  }
}
