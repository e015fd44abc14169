import type { Resource } from '@snug/core/units';

export const RESOURCE_NAMES: Record<Resource, string> = { cpu: 'CPU', memory: 'Memory' };

export function money(amount: number, currency: string): string {
  const digits = amount >= 1000 ? { maximumFractionDigits: 0 } : {};
  return amount.toLocaleString(undefined, { style: 'currency', currency, ...digits });
}

export function clockTime(epochMs: number): string {
  return new Date(epochMs).toLocaleTimeString(undefined, { hourCycle: 'h23' });
}
