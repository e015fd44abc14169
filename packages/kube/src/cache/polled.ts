import { repeat } from '@snug/runtime';
import type { WatchContext } from './scope.ts';

/** Reads again and again. Resolves after the first read, even a failed one. */
export function poll(
  context: WatchContext,
  everyMs: number,
  action: string,
  read: () => Promise<void>,
): Promise<void> {
  if (context.signal.aborted) return Promise.resolve();
  return new Promise((resolve) => repeat(everyMs, { ...context, action }, () => read().finally(resolve)));
}
