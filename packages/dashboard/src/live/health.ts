import { QUEUE_NAMES, type Bus } from '@snug/bus';
import { parseTime } from '@snug/core/api';
import { readableDuration, SECOND_MS } from '@snug/core/units';
import type { Lease } from '@snug/kube';
import type { HealthView } from '../views.ts';

const ROLES = ['recommender', 'updater', 'admission'];

/** Each role's Lease has the role in its name. One that runs without a Lease leaves no sign. */
export function roleHealth(leases: readonly Lease[], nowMs: number): HealthView['parts'] {
  return ROLES.map((name) => {
    const renewals = leases
      .filter(({ metadata }) => metadata.name.includes(name))
      .flatMap(({ spec = {} }) => {
        const renewedMs = parseTime(spec.renewTime);
        if (renewedMs === undefined) return [];
        const ageMs = Math.max(0, nowMs - renewedMs);
        return {
          ageMs,
          isHeld: Boolean(spec.holderIdentity) && ageMs < (spec.leaseDurationSeconds ?? 0) * SECOND_MS,
        };
      });
    if (renewals.length === 0)
      return { name, isUp: null, detail: 'It has no Lease: it has not run, or runs without --leader-elect' };
    const age = readableDuration(Math.min(...renewals.map(({ ageMs }) => ageMs)));
    return { name, isUp: renewals.some(({ isHeld }) => isHeld), detail: `Its Lease was renewed ${age} ago` };
  });
}

/** Waiting and running jobs. The node scaler's queue shows only while it has some. */
export async function queueDepths(bus: Bus): Promise<HealthView['queues']> {
  const queues = await Promise.all(
    QUEUE_NAMES.map(async (name) => {
      const counts = await bus.queue(name).depth();
      return counts ? [{ name, depth: counts.waiting + counts.active }] : [];
    }),
  );
  return queues.flat().filter(({ name, depth }) => name !== 'capacity' || depth > 0);
}
