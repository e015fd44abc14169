import type { ContainerSizing } from '../sizing/index.ts';
import { readablePair, RESOURCES } from '../units/index.ts';
import type { Change } from './verdict.ts';

const MOST_DESCRIBED = 8;

export function changesOf(containers: readonly ContainerSizing[]): Change[] {
  const changes: Change[] = [];
  for (const { name: container, current, next, target, boost } of containers) {
    for (const resource of RESOURCES) {
      // A new pod's boost passes, so the request that counts is the one that it settles on.
      const isBoosted = boost === 'applied' && resource === 'cpu';
      const request = isBoosted ? target[resource] : next.requests[resource];
      const limit = isBoosted ? undefined : next.limits[resource];
      if (request !== undefined && request !== current.requests[resource]) {
        changes.push({ container, resource, of: 'request', from: current.requests[resource], to: request });
      }
      if (limit !== undefined && limit !== current.limits[resource]) {
        changes.push({ container, resource, of: 'limit', from: current.limits[resource], to: limit });
      }
    }
  }
  return changes;
}

/** What the scheduler would see of a replacement, which includes its boost. */
export function startingChangesOf(containers: readonly ContainerSizing[]): Change[] {
  return changesOf(containers.map((container) => ({ ...container, boost: undefined })));
}

/** `app: cpu 100m to 300m, memory limit 1Gi to 2Gi` */
export function describeChanges(changes: readonly Change[]): string {
  const parts = changes.slice(0, MOST_DESCRIBED).map(({ container, resource, of, from, to }, index) => {
    const opening = changes[index - 1]?.container === container ? ', ' : `${index ? '; ' : ''}${container}: `;
    const [before, after] = readablePair(resource, from ?? to, to);
    return `${opening}${resource}${of === 'limit' ? ' limit' : ''} ${from === undefined ? 'none' : before} to ${after}`;
  });
  const rest = changes.length - MOST_DESCRIBED;
  return parts.join('') + (rest > 0 ? ` and ${rest} more` : '');
}

export function raisesRequest({ of, from = 0, to }: Change): boolean {
  return of === 'request' && to > from;
}

export function lowersRequest({ of, from = 0, to }: Change): boolean {
  return of === 'request' && to < from;
}
