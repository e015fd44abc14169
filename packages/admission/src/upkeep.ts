import { backoffMs, pause, type Chore } from '@snug/runtime';

// Should another controller undo our work for ever, the quarrel stays this slow.
const SHORTEST_GAP_MS = 250;

/**
 * Runs `work` now, after each call of the returned function, and after the delay that `work` asks for.
 * Runs never overlap, and a failed one is repeated.
 */
export function keepUp({ action, log, signal }: Chore, work: () => Promise<number>): () => void {
  let woken = new AbortController();
  const wake = (): void => woken.abort();
  signal.addEventListener('abort', wake, { once: true });
  const loop = async (): Promise<void> => {
    let failures = 0;
    while (!signal.aborted) {
      woken = new AbortController();
      const rested = pause(SHORTEST_GAP_MS, signal);
      let delayMs: number;
      try {
        delayMs = await work();
        failures = 0;
      } catch (err) {
        if (++failures % 10 === 1 && !signal.aborted) log.warn({ err }, `Could not ${action}; trying again`);
        delayMs = backoffMs(failures, SHORTEST_GAP_MS, 3000);
      }
      await Promise.all([rested, pause(delayMs, woken.signal)]);
    }
  };
  void loop();
  return wake;
}
