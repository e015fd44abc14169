import type { Cap, ContainerSizing } from '../sizing/index.ts';

// The status shows the first two already, an HPA has a condition of its own, and a boost is no cap.
const UNREMARKABLE: readonly Cap['reason'][] = [
  'MinAllowed',
  'MaxAllowed',
  'HeldForHpa',
  'StartupBoost',
  'MaxAllowedBoost',
];

/** Whether the condition `Capped` tells of it. */
export function isRemarkable({ reason }: Cap): boolean {
  return !UNREMARKABLE.includes(reason);
}

/** Whether such a cap keeps a request from the recommendation. */
export function hasCappedRequest(containers: readonly ContainerSizing[] = []): boolean {
  return containers.some(({ caps }) => caps.some((cap) => cap.of === 'request' && isRemarkable(cap)));
}
