import { formatTime, type Pod } from '../api/index.ts';
import { belongsToNode } from '../fit/index.ts';
import { HOUR_MS, MINUTE_MS } from '../units/index.ts';
import type { Situation } from './snapshot.ts';
import type { Obstacle } from './verdict.ts';

// `kubectl drain` leaves no other sign than the cordon, which by itself may stay for weeks.
const DRAIN_AFTER_CORDON_MS = 10 * MINUTE_MS;
// A node autoscaler that dies leaves its taint behind.
const LONGEST_DRAIN_MS = HOUR_MS;

/** The drain of a node that one of these pods would have to leave. */
export function drainAmong(pods: readonly Pod[], situation: Situation): Obstacle | undefined {
  const calm = new Set<string | undefined>();
  for (const pod of pods) {
    const { nodeName } = pod.spec;
    if (calm.has(nodeName)) continue;
    const drain = drainOf(nodeName, situation);
    if (!drain) calm.add(nodeName);
    else if (!belongsToNode(pod)) return drain;
  }
  return undefined;
}

export function drainOf(nodeName: string | undefined, { snapshot, nowMs }: Situation): Obstacle | undefined {
  if (!nodeName) return undefined;
  if (snapshot.isDraining?.(nodeName)) {
    const sinceMs = snapshot.drainedSinceMs?.(nodeName);
    const untilMs = sinceMs === undefined ? undefined : sinceMs + LONGEST_DRAIN_MS;
    if (nowMs < (untilMs ?? Infinity))
      return { reason: 'NodeDraining', message: `Node ${nodeName} is being drained.`, untilMs };
  }
  const untilMs = (snapshot.cordonedAtMs?.(nodeName) ?? -Infinity) + DRAIN_AFTER_CORDON_MS;
  if (nowMs >= untilMs) return undefined;
  const message = `Node ${nodeName} has been cordoned, and counts as being drained until ${formatTime(untilMs)}.`;
  return { reason: 'NodeDraining', message, untilMs };
}
