import type { Workload } from '../api/index.ts';
import { ordinalIn } from './ordinals.ts';
import type { Obstacle } from './verdict.ts';

/**
 * A StatefulSet that scales down keeps its first pods, Ready or not. So the tolerance must also hold at each size
 * that an HPA may leave. Only pods that are being updated count, or a broken one would hold up its neighbours for good.
 */
export function survivorsObstacle(
  podName: string,
  updating: ReadonlySet<string>,
  { metadata, ordinals }: Workload,
  leastReplicas: number,
  allowedOf: (replicas: number) => number,
): Obstacle | undefined {
  if (!ordinals) return undefined;
  const sizeWith = (name: string): number => Math.max(leastReplicas, ordinalIn(name) - ordinals.start + 1);
  const sizes = [...new Set([...updating, podName])].map(sizeWith).sort((a, b) => a - b);
  const size = sizes.find((each, before) => each >= sizeWith(podName) && before >= allowedOf(each));
  if (size === undefined) return undefined;
  return {
    reason: 'ToleranceReached',
    message: `An HPA may scale StatefulSet ${metadata.name} down to its first ${size} pods, of which ${allowedOf(size)} may be down at once.`,
  };
}
