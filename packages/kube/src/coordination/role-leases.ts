import { SECOND_MS } from '@snug/core/units';
import { isLeaseHeld, type Lease } from './lease.ts';

/** The default names, which are upstream's. */
export const LEASE_NAMES = {
  recommender: 'vpa-recommender-lease',
  updater: 'vpa-updater',
  admission: 'vpa-admission-controller',
};

const LEEWAY_MS = 45 * SECOND_MS;

export function isLive(lease: Lease | undefined, nowMs: number): lease is Lease {
  return lease !== undefined && isLeaseHeld(lease, nowMs, LEEWAY_MS);
}
