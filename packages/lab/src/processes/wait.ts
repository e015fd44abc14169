import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  timeoutMs?: number;
  intervalMs?: number;
  signal?: AbortSignal;
}

/** Asks until the answer is true. An error from `isDone` ends the wait. */
export async function waitUntil(
  what: string,
  isDone: () => boolean | Promise<boolean>,
  { timeoutMs = 120_000, intervalMs = 100, signal }: WaitOptions = {},
): Promise<void> {
  const deadlineMs = Date.now() + timeoutMs;
  while (!(await isDone())) {
    if (Date.now() > deadlineMs) throw new Error(`Waited ${timeoutMs / 1000} s in vain until ${what}.`);
    await sleep(intervalMs, undefined, { signal });
  }
}
