import type { CanaryResult } from '@snug/kube/canary';
import { pause, type Logger } from '@snug/runtime';
import type { Gauge } from '@snug/runtime/monitoring';

// Behind a Service, the first test comes before this pod is among its endpoints.
const RETRY_SILENCE_MS = 5000;

export interface SelfWatch {
  intervalMs: number;
  test: () => Promise<CanaryResult>;
  latestResult: Gauge<'result'>;
}

/** Keeps testing the way from the API server. The updater tests it too, but only when an eviction is due. */
export async function watchSelf(
  { log, signal }: { log: Logger; signal: AbortSignal },
  { intervalMs, test, latestResult }: SelfWatch,
): Promise<void> {
  let [before, repeats] = ['', 0];
  while (!signal.aborted) {
    const outcome = await test();
    const result = outcome.ok ? 'ok' : outcome.fault;
    repeats = result === before ? repeats + 1 : 0;
    before = result;
    latestResult.reset();
    latestResult.set({ result }, 1);
    if (!outcome.ok && repeats === 2) log.warn({ problem: outcome.message }, 'The self-test keeps failing');
    const isSilent = result === 'unreached' || result === 'unregistered';
    await pause(isSilent ? Math.min(intervalMs, RETRY_SILENCE_MS) : intervalMs, signal);
  }
}
