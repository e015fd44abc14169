import type { Workload } from '../api/index.ts';

/** A sentence to follow one about a missing pod, or nothing. */
export function whyNotCreated(workload: Workload | undefined): string {
  return workload?.creationFailure
    ? ` ${workload.kind} ${workload.metadata.name} cannot create pods: ${workload.creationFailure}`
    : '';
}

export function isShortOfQuota(workload: Workload | undefined): boolean {
  return workload?.creationFailure?.includes('exceeded quota') === true;
}
