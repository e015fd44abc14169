import { ENROLMENT_ANNOTATIONS } from '../annotations/index.ts';
import { hasStartupBoost, modeOf } from './policy.ts';
import type { Vpa } from './vpa.ts';

/** Orders VPAs that claim one pod, the winner first: by rank, then the older, then by name. */
export function compareClaims(a: Vpa, b: Vpa): number {
  const ageAndName = ({ metadata }: Vpa): string => `${metadata.creationTimestamp} ${metadata.name}`;
  return rankOf(a) - rankOf(b) || (ageAndName(a) < ageAndName(b) ? -1 : 1);
}

export function isMadeByEnrolment({ metadata }: Vpa): boolean {
  return metadata.labels?.[ENROLMENT_ANNOTATIONS.enrolled.key] === 'true';
}

/** One that changes pods, then one that a person wrote, then one that only stands in until there is such a one. */
function rankOf(vpa: Vpa): number {
  if (modeOf(vpa) !== 'Off' || hasStartupBoost(vpa)) return 0;
  return isMadeByEnrolment(vpa) ? 2 : 1;
}
