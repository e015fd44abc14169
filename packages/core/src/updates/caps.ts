import type { Cap, ContainerSizing } from '../sizing/index.ts';

// The status shows the first two already, an HPA has a condition of its own, and a boost is no cap.
const UNREMARKABLE: readonly Cap['reason'][] = [
  'MinAllowed',
  'MaxAllowed',
  'HeldForHpa',
  'StartupBoost',
  'MaxAllowedBoost',
];

export function isRemarkable({ reason }: Cap): boolean {
  return !UNREMARKABLE.includes(reason);
}

/** Those that the condition `Capped` tells of. What only trims a boost keeps no pod from its recommendation. */
export function remarkableCaps({ caps }: ContainerSizing): Cap[] {
  const boostIndex = caps.findIndex(({ reason }) => reason === 'StartupBoost');
  const trimsBoost = ({ resource }: Cap, index: number): boolean =>
    boostIndex >= 0 && index > boostIndex && resource === 'cpu';
  return caps.filter((cap, index) => isRemarkable(cap) && !trimsBoost(cap, index));
}

/** Whether such a cap keeps a request from the recommendation. */
export function hasCappedRequest(containers: readonly ContainerSizing[] = []): boolean {
  return containers.some((container) => remarkableCaps(container).some(({ of }) => of === 'request'));
}
