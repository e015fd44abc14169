import { DAY_MS, HOUR_MS, readableDuration } from '../units/index.ts';

/** In model time. A node that was full once is likely to be so again. */
const REFUSAL_REMEMBERED_MS = 3 * DAY_MS;

/** A resize of CPU restarts a container, or would end in an eviction for one of two causes. */
export const RESIZE_COSTS = ['restart', 'unsupported', 'refused'] as const;
export type ResizeCost = (typeof RESIZE_COSTS)[number];

export function isRefusalRemembered(refusedAtMs: number, modelNowMs: number): boolean {
  return modelNowMs - refusedAtMs < REFUSAL_REMEMBERED_MS;
}

export function describeResizeCost(cost: ResizeCost, refusedAtMs: number, modelNowMs: number): string {
  if (cost === 'restart') return 'Here a resize of CPU restarts a container, by its resizePolicy.';
  if (cost === 'unsupported') return "Here the pods' nodes cannot resize them.";
  const hoursLeft = Math.max(1, Math.ceil((refusedAtMs + REFUSAL_REMEMBERED_MS - modelNowMs) / HOUR_MS));
  return `Here a node had no room for a resize, which counts for another ${readableDuration(hoursLeft * HOUR_MS)}. Mode InPlace would wait for room instead.`;
}
