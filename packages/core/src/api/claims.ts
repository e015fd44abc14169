import { hasStartupBoost, modeOf } from './policy.ts';
import type { Vpa } from './vpa.ts';

/** Orders VPAs that claim one pod, the winner first: one that changes pods, then the older, then by name. */
export function compareClaims(a: Vpa, b: Vpa): number {
  const onlyWatches = (vpa: Vpa): number => Number(modeOf(vpa) === 'Off' && !hasStartupBoost(vpa));
  const ageAndName = ({ metadata }: Vpa): string => `${metadata.creationTimestamp} ${metadata.name}`;
  return onlyWatches(a) - onlyWatches(b) || (ageAndName(a) < ageAndName(b) ? -1 : 1);
}
