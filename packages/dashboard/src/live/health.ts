import { QUEUE_NAMES, type Bus } from '@snug/bus';
import { readableDuration, SECOND_MS } from '@snug/core/units';
import { isLeaseHeld, leaseSilenceMs, type Lease } from '@snug/kube';
import type { HealthView } from '../views.ts';

const ROLES = ['recommender', 'updater', 'admission'];
const OPTIONAL_ROLES = ['nodes'];

// Admission's Lease lasts just until its next renewal is due, and this machine's clock may be a little off.
const LEEWAY_MS = 15 * SECOND_MS;

/** A role's Lease is named after it and the autoscaler. One that runs without a Lease leaves no sign. */
export function roleHealth(
  leases: readonly Lease[],
  nowMs: number,
  areForbidden = false,
): HealthView['parts'] {
  const isHeld = (lease: Lease): boolean => isLeaseHeld(lease, nowMs, LEEWAY_MS);
  const ours = leases.filter(({ metadata, spec }) => /vpa|snug/.test(metadata.name) && spec?.renewTime);
  const whyNone = areForbidden
    ? 'You may not list Leases'
    : 'It has no Lease: it has not run, or runs without --leader-elect';
  return [...ROLES, ...OPTIONAL_ROLES].flatMap((name): HealthView['parts'][number] | [] => {
    const own = ours.filter(({ metadata }) => metadata.name.includes(name));
    if (own.length === 0) return OPTIONAL_ROLES.includes(name) ? [] : { name, isUp: null, detail: whyNone };
    const ageMs = Math.max(0, Math.min(...own.map((lease) => leaseSilenceMs(lease, nowMs))));
    return { name, isUp: own.some(isHeld), detail: `Its Lease was renewed ${readableDuration(ageMs)} ago` };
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
