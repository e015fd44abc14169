import { UsageError } from '@snug/runtime';
import { moneyFormatter } from './prices.ts';
import { wastedShare, type Report } from './report.ts';

export type WasteLimit = { percent: number } | { monthly: number };

export function parseWasteLimit(text: string): WasteLimit {
  const [, digits, percentSign] = /^\s*(\d+(?:\.\d+)?)\s*(%?)\s*$/.exec(text) ?? [];
  if (digits === undefined || (percentSign && Number(digits) > 100)) {
    throw new UsageError(
      `${JSON.stringify(text)} is no limit: write a share like 30%, or a monthly cost like 500`,
    );
  }
  return percentSign ? { percent: Number(digits) } : { monthly: Number(digits) };
}

/** Why the report fails the limit, or undefined when it passes. A gate that measured nothing does not pass. */
export function breachOf({ total, prices }: Report, limit: WasteLimit): string | undefined {
  if (total.recommended.cpu + total.recommended.memory === 0) {
    return 'No running workload has a recommendation, so the waste is unknown.';
  }
  if ('percent' in limit) {
    const percent = 100 * wastedShare(total);
    return percent > limit.percent
      ? `${percent.toFixed(1)}% of the cost is wasted, which is over the limit of ${limit.percent}%.`
      : undefined;
  }
  const money = moneyFormatter(prices.currency);
  return total.monthlyCost.wasted > limit.monthly
    ? `${money(total.monthlyCost.wasted)} a month is wasted, which is over the limit of ${money(limit.monthly)}.`
    : undefined;
}
