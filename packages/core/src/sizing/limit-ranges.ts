import type { ResourceRequirements } from '../api/index.ts';
import { amountOf, RESOURCES, type Resource } from '../units/index.ts';
import type { LimitRange } from './context.ts';
import { copyValue, overlay, readCeiling, readValue, SIDES, type Value } from './value.ts';

/** The strictest of a namespace's LimitRanges, for one type and one resource. */
export interface Range {
  min?: Value;
  max?: Value;
  /** `maxLimitRequestRatio`, in thousandths. */
  mostRatioMillis?: number;
  by: { min?: string; max?: string; ratio?: string };
}

export function rangeOf(
  limitRanges: readonly LimitRange[] = [],
  type: 'Container' | 'Pod',
  resource: Resource,
): Range {
  const range: Range = { by: {} };
  for (const { metadata, spec } of limitRanges) {
    const by = `LimitRange ${metadata.name}`;
    for (const item of spec?.limits ?? []) {
      if (item.type !== type) continue;
      const min = readValue(resource, item.min?.[resource]);
      const max = readCeiling(resource, item.max?.[resource]);
      const ratioMillis = amountOf('cpu', item.maxLimitRequestRatio?.[resource]);
      if (min && min.amount > (range.min?.amount ?? 0)) [range.min, range.by.min] = [min, by];
      if (max?.amount && max.amount < (range.max?.amount ?? Infinity)) [range.max, range.by.max] = [max, by];
      if (ratioMillis && ratioMillis < (range.mostRatioMillis ?? Infinity)) {
        [range.mostRatioMillis, range.by.ratio] = [ratioMillis, by];
      }
    }
  }
  return range;
}

/** In floating point, as the API server has it: it finds 110 / 100 to be above a ratio of 1.1. A ratio demands a limit. */
export function exceedsRatio({ mostRatioMillis }: Range, request: number, limit: number): boolean {
  return mostRatioMillis !== undefined && !(limit > 0 && (limit / request) * 1000 <= mostRatioMillis);
}

/** What the API server fills in before any webhook: requests from limits, then LimitRange defaults. */
export function withDefaults(
  resources: ResourceRequirements | undefined,
  limitRanges: readonly LimitRange[] = [],
): Required<ResourceRequirements> {
  const defaults = limitRanges
    .toReversed()
    .flatMap(({ spec }) => spec?.limits ?? [])
    .filter(({ type }) => type === 'Container')
    .map((item) => ({ requests: item.defaultRequest, limits: item.default }));
  return overlay(...defaults, { requests: resources?.limits }, resources);
}

/** The values that equal the defaults, and so may have come from them. Undefined when there are none. */
export function defaultsAmong(
  resources: ResourceRequirements,
  limitRanges: readonly LimitRange[] = [],
): ResourceRequirements | undefined {
  if (limitRanges.length === 0) return undefined;
  const defaults = withDefaults(undefined, limitRanges);
  let found: Required<ResourceRequirements> | undefined;
  for (const side of SIDES) {
    for (const resource of RESOURCES) {
      const amount = amountOf(resource, defaults[side][resource]);
      if (amount !== undefined && amount === amountOf(resource, resources[side]?.[resource]))
        copyValue(resource, resources[side], (found ??= overlay())[side]);
    }
  }
  return found;
}

/** What a successor is submitted with: today's defaults, where the template left a value to those of an earlier day. */
export function withDefaultsRenewed(
  submitted: ResourceRequirements,
  defaulted: ResourceRequirements,
  template: ResourceRequirements,
  limitRanges?: readonly LimitRange[],
): ResourceRequirements {
  const [renewed, today] = [overlay(submitted), withDefaults(template, limitRanges)];
  for (const side of SIDES) {
    for (const resource of RESOURCES) {
      if (defaulted[side]?.[resource] !== undefined && template[side]?.[resource] === undefined)
        copyValue(resource, today[side], renewed[side]);
    }
  }
  return renewed;
}
