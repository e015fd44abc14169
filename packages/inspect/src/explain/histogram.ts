import { BUCKETS, LAST_BUCKET, type ResourceDerivation, type ResourceSettings } from '@snug/core/estimation';
import type { HistogramView } from '../explanation/index.ts';

const FEWEST_BUCKETS = 21;

/** Puts the empty buckets back between and beside the used ones, so that a chart has a scale. */
export function histogramOf(
  { resource, distribution, steps }: ResourceDerivation,
  { lowerPercentile, targetPercentile, upperPercentile }: ResourceSettings,
): HistogramView | undefined {
  const band = steps.find(({ kind }) => kind === 'usage')?.band;
  const [first, last] = [distribution[0], distribution.at(-1)];
  if (!band || !first || !last) return undefined;
  const shares = new Map(distribution.map(({ upTo, share }) => [upTo, share]));
  const edges = Array.from({ length: LAST_BUCKET }, (_, index) => BUCKETS[resource].upperEdge(index));
  const buckets = edges.map((to, index) => ({ from: edges[index - 1] ?? 0, to, share: shares.get(to) ?? 0 }));
  const [start, end] = [edges.indexOf(first.upTo), edges.indexOf(last.upTo) + 1];
  const margin = Math.max(1, Math.ceil((FEWEST_BUCKETS - (end - start)) / 2));
  return {
    buckets: buckets.slice(Math.max(0, start - margin), end + margin),
    percentiles: [
      { percentile: lowerPercentile, amount: band.lower },
      { percentile: targetPercentile, amount: band.target },
      { percentile: upperPercentile, amount: band.upper },
    ],
  };
}
