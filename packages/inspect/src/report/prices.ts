import { MIB, type Resource } from '@snug/core/units';

export type Totals = Record<Resource, number>;

export interface Prices {
  cpuPerCoreHour: number;
  memoryPerGibHour: number;
  /** An ISO 4217 code, such as `EUR`. */
  currency: string;
}

const HOURS_PER_MONTH = 730;

export function monthlyCost({ cpu, memory }: Totals, prices: Prices): number {
  const hourly = (cpu / 1000) * prices.cpuPerCoreHour + (memory / (1024 * MIB)) * prices.memoryPerGibHour;
  return hourly * HOURS_PER_MONTH;
}

export function moneyFormatter(currency: string): (amount: number) => string {
  const format = new Intl.NumberFormat('en-US', { style: 'currency', currency });
  return (amount) => format.format(amount);
}
