/** Every gate is alpha, and off unless asked for. */
export const NO_GATES = {
  CPUStartupBoost: false,
  InPlace: false,
  NativeSidecar: false,
  PerVPAConfig: false,
};

export type FeatureGates = Readonly<typeof NO_GATES>;

/** The fields of a container policy that need the gate PerVPAConfig. */
export const PER_VPA_FIELDS = [
  'oomBumpUpRatio',
  'oomMinBumpUp',
  'memoryAggregationIntervalSeconds',
  'memoryAggregationIntervalCount',
] as const;
