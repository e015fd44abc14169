import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Repeats `check` until it neither throws nor gives `false`, and gives its result.
 * When time is up, the last failure is the test's: prefer assertions, which say what was seen.
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = 50_000, intervalMs = 200 } = {},
): Promise<Exclude<T, false>> {
  const deadlineMs = Date.now() + timeoutMs;
  const neverTrue = new Error(`Still false after ${timeoutMs / 1000} s: ${check.toString()}`);
  for (;;) {
    try {
      const result = await check();
      if (result === false) throw neverTrue;
      return result as Exclude<T, false>;
    } catch (error) {
      if (Date.now() > deadlineMs) throw error;
    }
    await sleep(intervalMs);
  }
}
