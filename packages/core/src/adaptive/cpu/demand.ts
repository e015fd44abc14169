import type { UsageSample } from '../../estimation/index.ts';

/** Steady usage has a margin of 2%, and must not count as held down. Well above, the limit was not in force. */
const AT_LIMIT = { from: 0.99, to: 1.1 };
const UNSEEN_DEMAND = 1.5;
/** As `classic`, which sizes for nine samples in ten. */
const OUTLIER_SHARE = 0.1;

/** Usage at the limit hides how much more was wanted. Taken as it is, a thin margin could never climb out. */
export function withUnseenDemand(sample: UsageSample): UsageSample {
  const { cpu, cpuLimit } = sample;
  if (cpu === undefined || !cpuLimit) return sample;
  const isHeldDown = cpu >= AT_LIMIT.from * cpuLimit && cpu <= AT_LIMIT.to * cpuLimit;
  return isHeldDown ? { ...sample, cpu: cpu * UNSEEN_DEMAND } : sample;
}

/** The highest of the replicas' peaks once the busiest tenth is left out. Infinity for fewer than ten. */
export function withoutOutliers(peaksByPod: ReadonlyMap<string, number>): number {
  const outliers = Math.floor(peaksByPod.size * OUTLIER_SHARE);
  return (outliers > 0 ? [...peaksByPod.values()].sort((a, b) => b - a)[outliers] : undefined) ?? Infinity;
}
