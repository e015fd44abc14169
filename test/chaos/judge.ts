import { podCondition, type Pod } from '@snug/core/api';
import type { Departure } from '../loop/pod-history.ts';

export const TEMPLATE_SIZE = '100m';

/** A workload's move to a new size. */
export interface Change {
  replicas: number;
  newSize: string;
  mayMissPods?: boolean;
}

export const cpuOf = (pod: Pod): unknown => pod.spec.containers[0]?.resources?.requests?.cpu;

/** A ReplicaSet that lost the answer to a creation makes the pod again, and then deletes one itself. */
export function isSurplus({ pod, podsLeft }: Departure, { replicas, newSize }: Change): boolean {
  const wasEvicted = podCondition(pod, 'DisruptionTarget') !== undefined;
  return !wasEvicted && podsLeft >= replicas && cpuOf(pod) === newSize;
}

/** The promises that a workload's departures broke. */
export function judge(app: string, gone: Departure[], leastReady: number, change: Change): string[] {
  const sizes = gone
    .filter((departure) => !isSurplus(departure, change))
    .map(({ pod }) => cpuOf(pod))
    .filter((size) => !change.mayMissPods || size !== TEMPLATE_SIZE);
  const fewestReady = Math.min(...gone.map(({ readyLeft }) => readyLeft ?? Infinity));
  return [
    fewestReady < leastReady && `${app} was down to ${fewestReady} Ready pods`,
    sizes.length > change.replicas &&
      `${app} had ${sizes.length} evictions for one change: ${sizes.join(' ')}`,
  ].filter((violation) => violation !== false);
}
