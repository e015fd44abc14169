import { NO_GATES, type FeatureGates } from '../api/index.ts';
import { HOUR_MS, MINUTE_MS } from '../units/index.ts';

/** The updater's flags that bear on a verdict. */
export interface UpdateSettings {
  gates: FeatureGates;
  minReplicas: number;
  evictionTolerance: number;
  /** The smallest relative change worth making to a pod within its bounds. */
  updateThreshold: number;
  /** The age, in model time, that such a pod must reach first. */
  lifetimeThresholdMs: number;
  quickOomMs: number;
  inPlaceSkipsTolerance: boolean;
  requireRoom: boolean;
  proveAdmission: boolean;
  backOffMs: number;
  replacementTimeoutMs: number;
  timeScale: number;
  dryRun: boolean;
}

export const DEFAULT_UPDATE_SETTINGS: UpdateSettings = {
  gates: NO_GATES,
  minReplicas: 2,
  evictionTolerance: 0.5,
  updateThreshold: 0.1,
  lifetimeThresholdMs: 12 * HOUR_MS,
  quickOomMs: 10 * MINUTE_MS,
  inPlaceSkipsTolerance: false,
  requireRoom: true,
  proveAdmission: true,
  backOffMs: 10 * MINUTE_MS,
  replacementTimeoutMs: 10 * MINUTE_MS,
  timeScale: 1,
  dryRun: false,
};
