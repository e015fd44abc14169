import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from '@snug/runtime';

const LOOKS_PER_TURN = 25;

/** Looks at VPAs without a job for each, and yields to other work on the way. */
export async function sweep(
  keys: readonly string[],
  look: (key: string) => Promise<void>,
  log: Logger,
): Promise<void> {
  for (const [index, key] of keys.entries()) {
    // A look has planned by the time it first waits, so one VPA's slow write holds up no other.
    look(key).catch((err: unknown) => log.warn({ err, vpa: key }, 'Could not look at a VPA'));
    if (index % LOOKS_PER_TURN === LOOKS_PER_TURN - 1) await nextTurn();
  }
}
