import { pause, within, type Logger } from '@snug/runtime';
import type { LeaseLock } from './lease.ts';

// A standby sees a renewal late by up to this, and so takes over late by as much.
const LONGEST_STANDBY_POLL_MS = 500;

/** Resolves once this process holds the Lease, or the signal has fired. */
export async function becomeLeader(lock: LeaseLock, log: Logger, signal: AbortSignal): Promise<void> {
  let lastNote: string | undefined;
  while (!signal.aborted) {
    try {
      if (await lock.tryHold()) return;
      if (lock.holder !== lastNote) log.info({ leader: lock.holder }, 'Standing by');
      lastNote = lock.holder;
    } catch (err) {
      if (lastNote !== 'failed') log.warn({ err }, 'Cannot reach the leader Lease; trying again');
      lastNote = 'failed';
    }
    await pause(Math.min(lock.timing.retryPeriodMs, LONGEST_STANDBY_POLL_MS), signal);
  }
}

/** Renews the Lease, and resolves once it is lost or the signal has fired. */
export async function stayLeader(lock: LeaseLock, log: Logger, signal: AbortSignal): Promise<void> {
  while (lock.isHeld) {
    await pause(lock.timing.retryPeriodMs, signal);
    if (signal.aborted || !lock.isHeld) return;
    const renewal = lock
      .tryHold()
      .catch((err: unknown) => log.warn({ err }, 'Could not renew the leader Lease'));
    // A call's own timeout leaves out the wait for a login.
    await within(lock.timing.renewDeadlineMs, renewal);
  }
}
