import { isReady, type Pod, type Workload } from '../api/index.ts';
import type { Obstacle } from './verdict.ts';

export function ordinalOf({ metadata }: Pod): number {
  return ordinalIn(metadata.name);
}

export function ordinalIn(podName: string): number {
  return Number(/-(\d+)$/.exec(podName)?.[1]);
}

/** A StatefulSet that is scaling down removes this pod in its own time, and will not replace it. */
export function isSurplus(pod: Pod, owner: Workload | undefined): boolean {
  if (!owner?.ordinals || owner.replicas === undefined) return false;
  const position = ordinalOf(pod) - owner.ordinals.start;
  return position < 0 || position >= owner.replicas;
}

/** The first of a StatefulSet's ordinals that has no steady, Ready pod. Under `OrderedReady`, none after it is created. */
export function firstGap({ ordinals }: Workload, steadyPods: Iterable<Pod>): number {
  const ready = new Set([...steadyPods].filter(isReady).map(ordinalOf));
  let gap = ordinals?.start ?? 0;
  while (ready.has(gap)) gap++;
  return gap;
}

export function ordinalObstacle(pod: Pod, { metadata }: Workload, gap: number): Obstacle | undefined {
  if (!(ordinalOf(pod) > gap)) return undefined;
  return {
    reason: 'AwaitingLowerOrdinal',
    message: `StatefulSet ${metadata.name} would not replace pod ${pod.metadata.name} until pod ${metadata.name}-${gap} is Ready.`,
  };
}
