import { RECOMMENDER_ANNOTATIONS } from '../annotations/index.ts';
import { controlledResources, isAnnotatedTrue, policyFor } from '../api/index.ts';
import type { ContainerPolicy, QuantityText, Vpa } from '../api/index.ts';
import { amountOf, RESOURCES, SECOND_MS, type Resource } from '../units/index.ts';
import type { EstimationSettings } from './settings.ts';
import { tunedValue } from './tuning-annotations.ts';

/** What the flags, the VPA's policy and its annotations together ask for one container. */
export interface ContainerRules {
  /** The recommender's own object unless the VPA overrides something, so that most containers share one. */
  settings: EstimationSettings;
  policy: ContainerPolicy | undefined;
  resources: readonly Resource[];
  wholeCores: boolean;
}

export function rulesFor(vpa: Vpa, container: string, flags: EstimationSettings): ContainerRules {
  const policy = policyFor(vpa, container);
  const settings = policy && flags.perVpaConfig ? withPolicy(flags, policy) : flags;
  return {
    settings: withAnnotations(settings, vpa, container),
    policy,
    resources: controlledResources(policy),
    wholeCores: flags.integerCpu && asksForWholeCores(vpa, container),
  };
}

export function asksForWholeCores(vpa: Vpa, container: string): boolean {
  const key = RECOMMENDER_ANNOTATIONS.integerCpu.key.replace('<container>', container);
  return isAnnotatedTrue(vpa, key);
}

/** A bound of zero or less, or one that cannot be read, is no bound. */
export function policyBound(resource: Resource, text: QuantityText | undefined): number | undefined {
  const amount = amountOf(resource, text);
  return amount !== undefined && amount > 0 ? amount : undefined;
}

/** The policy's ceiling wins over the flag's, even when it is higher. */
export function maxAllowedOf({ policy, settings }: ContainerRules, resource: Resource): number | undefined {
  return (
    policyBound(resource, policy?.maxAllowed?.[resource]) ?? (settings[resource].maxAllowed || undefined)
  );
}

function withPolicy(flags: EstimationSettings, policy: ContainerPolicy): EstimationSettings {
  const atLeast = (least: number, value: number | undefined): number | undefined =>
    value !== undefined && value >= least ? value : undefined;
  // Read as CPU, a quantity comes out in thousandths, rounded up.
  const ratioThousandths = atLeast(1000, amountOf('cpu', policy.oomBumpUpRatio));
  const intervalSeconds = atLeast(1, policy.memoryAggregationIntervalSeconds);
  return {
    ...flags,
    oomBumpRatio: ratioThousandths === undefined ? flags.oomBumpRatio : ratioThousandths / 1000,
    oomMinBumpBytes: atLeast(0, amountOf('memory', policy.oomMinBumpUp)) ?? flags.oomMinBumpBytes,
    memoryIntervalMs: intervalSeconds === undefined ? flags.memoryIntervalMs : intervalSeconds * SECOND_MS,
    memoryIntervalCount: atLeast(1, policy.memoryAggregationIntervalCount) ?? flags.memoryIntervalCount,
  };
}

function withAnnotations(base: EstimationSettings, vpa: Vpa, container: string): EstimationSettings {
  let settings = base;
  for (const resource of RESOURCES) {
    const percentile = tunedValue(vpa, container, resource, 'percentile');
    const margin = tunedValue(vpa, container, resource, 'margin');
    if (percentile === undefined && margin === undefined) continue;
    const own = base[resource];
    const targetPercentile = percentile ?? own.targetPercentile;
    settings = {
      ...settings,
      [resource]: {
        ...own,
        margin: margin ?? own.margin,
        targetPercentile,
        // The bounds give way, or a pod at the target would be out of them.
        lowerPercentile: Math.min(own.lowerPercentile, targetPercentile),
        upperPercentile: Math.max(own.upperPercentile, targetPercentile),
      },
    };
  }
  return settings;
}
