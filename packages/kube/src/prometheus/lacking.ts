import type { Resource } from '@snug/core/units';
import type { ContainerUsageHistory } from './usage-history.ts';

// A container that ran for a scrape or two has memory and no rate of CPU, with nothing amiss.
const LEAST_TELLING_STEPS = 5;
const LACKS: Record<Resource, string> = {
  cpu: 'Prometheus has memory but no CPU: check --history-cpu-metric, and that --history-resolution is twice the scrape interval or more',
  memory: 'Prometheus has CPU but no memory: check --history-memory-metric',
};

/** Why a workload's history is not whole, where it has one resource and nothing of a `wanted` other. */
export function lackIn(
  histories: readonly ContainerUsageHistory[],
  wanted: readonly Resource[],
): string | undefined {
  if (!histories.some(({ samples }) => samples.length >= LEAST_TELLING_STEPS)) return undefined;
  const lacking = wanted.find((resource) =>
    histories.every(({ samples }) => samples.every((sample) => sample[resource] === undefined)),
  );
  return lacking && LACKS[lacking];
}
