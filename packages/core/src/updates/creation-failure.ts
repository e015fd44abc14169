import type { Workload } from '../api/index.ts';
import type { Obstacle } from './verdict.ts';

/** A sentence to follow one about a missing pod, or nothing. */
export function whyNotCreated(workload: Workload | undefined): string {
  return workload?.creationFailure
    ? ` ${workload.kind} ${workload.metadata.name} cannot create pods: ${workload.creationFailure}`
    : '';
}

export function creationObstacle(workload: Workload): Obstacle {
  return { reason: 'ReplacementWouldBeRefused', message: whyNotCreated(workload).trim() };
}

export function isShortOfQuota(workload: Workload | undefined): boolean {
  return workload?.creationFailure?.includes('exceeded quota') === true;
}
