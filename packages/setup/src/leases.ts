import { MINUTE_MS } from '@snug/core/units';
import { leaseSilenceMs, type Lease } from '@snug/kube';

/** The default names, which are upstream's. */
export const LEASE_NAMES = {
  recommender: 'vpa-recommender-lease',
  updater: 'vpa-updater',
  admission: 'vpa-admission-controller',
};

/** The minute also allows for this machine's clock being a little off. */
export function isLive(lease: Lease | undefined, nowMs: number): lease is Lease {
  return !!lease?.spec?.holderIdentity && leaseSilenceMs(lease, nowMs) < MINUTE_MS;
}
