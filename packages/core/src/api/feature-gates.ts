/** Every gate is alpha, and off unless asked for. */
export const NO_GATES = {
  CPUStartupBoost: false,
  InPlace: false,
  NativeSidecar: false,
  PerVPAConfig: false,
};

export type FeatureGates = Readonly<typeof NO_GATES>;
