import type { Resource } from '@snug/core/units';

export const RESOURCE_NAMES: Record<Resource, string> = { cpu: 'CPU', memory: 'Memory' };

export function money(amount: number, currency: string): string {
  const digits = amount >= 1000 ? { maximumFractionDigits: 0 } : {};
  return amount.toLocaleString(undefined, { style: 'currency', currency, ...digits });
}

/** The time of day, or the day too once it is not today. */
export function moment(epochMs: number): string {
  const date = new Date(epochMs);
  if (date.toDateString() === new Date().toDateString()) return clockTime(epochMs);
  return date.toLocaleString(undefined, {
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
}

function clockTime(epochMs: number): string {
  return new Date(epochMs).toLocaleTimeString(undefined, { hourCycle: 'h23' });
}
