import { formatTime } from '../api/index.ts';
import { MINUTE_MS } from '../units/index.ts';
import type { Situation } from './snapshot.ts';
import type { Obstacle } from './verdict.ts';

// `kubectl drain` leaves no other sign than the cordon, which by itself may stay for weeks.
const DRAIN_AFTER_CORDON_MS = 10 * MINUTE_MS;

export function drainOf(nodeName: string | undefined, { snapshot, nowMs }: Situation): Obstacle | undefined {
  if (!nodeName) return undefined;
  if (snapshot.isDraining?.(nodeName))
    return { reason: 'NodeDraining', message: `Node ${nodeName} is being drained.` };
  const untilMs = (snapshot.cordonedAtMs?.(nodeName) ?? -Infinity) + DRAIN_AFTER_CORDON_MS;
  if (nowMs >= untilMs) return undefined;
  const message = `Node ${nodeName} has been cordoned, and counts as being drained until ${formatTime(untilMs)}.`;
  return { reason: 'NodeDraining', message, untilMs };
}
