import { capsBeforeBoost, type Cap, type ContainerSizing } from '../sizing/index.ts';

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

/** Those that the condition `Capped` tells of. */
export function remarkableCaps(container: ContainerSizing): Cap[] {
  return capsBeforeBoost(container).filter(isRemarkable);
}

/** Whether such a cap keeps a request from the recommendation. */
export function hasCappedRequest(containers: readonly ContainerSizing[] = []): boolean {
  return containers.some((container) => remarkableCaps(container).some(({ of }) => of === 'request'));
}
