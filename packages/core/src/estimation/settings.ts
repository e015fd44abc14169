import { DAY_MS, MIB } from '../units/index.ts';

/** Amounts are millicores or bytes. */
export interface ResourceSettings {
  lowerPercentile: number;
  targetPercentile: number;
  upperPercentile: number;
  margin: number;
  halfLifeMs: number;
  confidenceIntervalMs: number;
  /** The floor for a whole pod, which its containers share. */
  podMinimum: number;
  roundTo: number;
  /** The ceiling where a policy gives none; 0 is none. */
  maxAllowed: number;
}

/** The recommender's estimation flags. Durations are in model time: `timeScale` of them pass per real one. */
export interface EstimationSettings {
  cpu: ResourceSettings;
  memory: ResourceSettings;
  memoryIntervalMs: number;
  memoryIntervalCount: number;
  oomBumpRatio: number;
  oomMinBumpBytes: number;
  humanizeMemory: boolean;
  /** Whether the integer CPU annotation is honoured. */
  integerCpu: boolean;
  /** Whether a policy's own OOM and memory interval fields are honoured. */
  perVpaConfig: boolean;
  timeScale: number;
}

const EITHER_RESOURCE = {
  lowerPercentile: 0.5,
  targetPercentile: 0.9,
  upperPercentile: 0.95,
  margin: 0.15,
  halfLifeMs: DAY_MS,
  confidenceIntervalMs: DAY_MS,
  roundTo: 1,
  maxAllowed: 0,
};

export const DEFAULT_SETTINGS: EstimationSettings = {
  cpu: { ...EITHER_RESOURCE, podMinimum: 25 },
  memory: { ...EITHER_RESOURCE, podMinimum: 250 * MIB },
  memoryIntervalMs: DAY_MS,
  memoryIntervalCount: 8,
  oomBumpRatio: 1.2,
  oomMinBumpBytes: 100 * MIB,
  humanizeMemory: false,
  integerCpu: false,
  perVpaConfig: false,
  timeScale: 1,
};

/** The real time that yields one memory peak per container instance. */
export function peakIntervalMs(settings: EstimationSettings): number {
  return settings.memoryIntervalMs / settings.timeScale;
}

/** The real time for which idle history and OOM evidence are kept: eight model days by default. */
export function historyWindowMs(settings: EstimationSettings): number {
  return peakIntervalMs(settings) * settings.memoryIntervalCount;
}
