import { isKwokNode, parseTime, type Node, type Pod } from '@snug/core/api';
import { MINUTE_MS } from '@snug/core/units';
import { KWOK_IDLE_USAGE, readSimulatedUsage, type SimulatedUsage } from '@snug/core/usage';

/** metrics-server needs about a minute for a new node's first figures. */
const NEW_NODE_MS = 2 * MINUTE_MS;

/** What is known of the metrics API: `absent` when none is registered. */
export type SourceState = 'unasked' | 'absent' | 'failing' | 'answering';

/** Whether a node's pods will never have metrics, as opposed to lacking them for now. An outage is not idleness. */
export function isUnmeasured(node: Node, state: SourceState, hasHadMetrics: boolean, nowMs: number): boolean {
  if (hasHadMetrics) return false;
  const ageMs = nowMs - (parseTime(node.metadata.creationTimestamp) ?? nowMs);
  return state === 'absent' || (state === 'answering' && ageMs >= NEW_NODE_MS);
}

/**
 * The usage of each of the pod's containers by kwok's rules. Undefined on a real node, where whoever may
 * annotate a pod must not steer its size.
 */
export function simulatedUsage(
  pod: Pod,
  node: Node | undefined,
  unmeasured: boolean,
): SimulatedUsage | undefined {
  if (!node || !isKwokNode(node)) return undefined;
  return readSimulatedUsage(pod.metadata.annotations, unmeasured ? KWOK_IDLE_USAGE : {});
}

/**
 * In real time a sample counts as one minute, as upstream's do. Under a time scale it counts for the model
 * minutes since the one before, though never for a gap in which nobody was looking.
 */
export function minutesCovered(elapsedMs: number, usualGapMs: number, timeScale: number): number {
  if (timeScale === 1) return 1;
  return Math.max(1, (Math.min(elapsedMs, 4 * usualGapMs) * timeScale) / MINUTE_MS);
}
