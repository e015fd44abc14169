import type { Prices } from '@snug/inspect/report';
import { flag, flagType, type FlagValues } from '../syntax/index.ts';

function parseCurrency(text: string): string {
  if (!/^[a-z]{3}$/i.test(text.trim())) throw new RangeError('write a three-letter code, such as EUR');
  return text.trim().toUpperCase();
}

/** The defaults are round figures, there to rank workloads until the user gives real ones. */
export const PRICE_FLAGS = {
  'cpu-price': flag.float(0.03, 'What one core costs for an hour', { min: 0 }),
  'memory-price': flag.float(0.004, 'What one GiB costs for an hour', { min: 0 }),
  currency: flagType('string', parseCurrency)('USD', 'The currency of those prices'),
};

export function pricesOf(flags: FlagValues<typeof PRICE_FLAGS>): Prices {
  return {
    cpuPerCoreHour: flags['cpu-price'],
    memoryPerGibHour: flags['memory-price'],
    currency: flags.currency,
  };
}
