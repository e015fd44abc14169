import { BUCKETS, LAST_BUCKET, type ResourceDerivation, type ResourceSettings } from '@snug/core/estimation';
import type { HistogramView } from '../explanation/index.ts';

/** Puts the empty buckets back between the used ones, so that a chart keeps their distances. */
export function histogramOf(
  { resource, distribution, steps }: ResourceDerivation,
  { lowerPercentile, targetPercentile, upperPercentile }: ResourceSettings,
): HistogramView | undefined {
  const band = steps.find(({ kind }) => kind === 'usage')?.band;
  const [first, last] = [distribution[0], distribution.at(-1)];
  if (!band || !first || !last) return undefined;
  const shares = new Map(distribution.map(({ upTo, share }) => [upTo, share]));
  const edges = Array.from({ length: LAST_BUCKET }, (_, index) => BUCKETS[resource].upperEdge(index));
  return {
    buckets: edges
      .map((to, index) => ({ from: edges[index - 1] ?? 0, to, share: shares.get(to) ?? 0 }))
      .filter(({ to }) => to >= first.upTo && to <= last.upTo),
    percentiles: [
      { percentile: lowerPercentile, amount: band.lower },
      { percentile: targetPercentile, amount: band.target },
      { percentile: upperPercentile, amount: band.upper },
    ],
  };
}
