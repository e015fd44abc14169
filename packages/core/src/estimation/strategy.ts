import type { UpdateMode, Vpa } from '../api/index.ts';
import type { Resource } from '../units/index.ts';
import type { Band } from './band.ts';
import type { EstimationSettings } from './settings.ts';

/** One reading of one container in one pod. A resource that was not measured is absent, never 0. */
export interface UsageSample {
  timeMs: number;
  /** Tells a workload's replicas apart. */
  pod: string;
  /** Millicores. */
  cpu?: number;
  /** Bytes. */
  memory?: number;
  /** The model minutes that the reading stands for; 1 when absent. */
  minutes?: number;
  /** The container has only just started, so its CPU says little about the load. */
  isStartingUp?: boolean;
  /** Millicores. The limit under which `cpu` was measured. */
  cpuLimit?: number;
}

export interface StrategyContext {
  /** Model time. */
  nowMs: number;
  vpa: Vpa;
  containerName: string;
  /** `Recreate` where a resize restarts a container, and for a CronJob, whose size is mostly set at creation. */
  mode: UpdateMode;
  /** For `describe`: why `mode` is not the VPA's own, in a sentence or two. */
  whyNotInPlace?: string;
  settings: EstimationSettings;
  /** What `classic` makes of the same history, before the floor. */
  classic: Band;
  /** How much history that rests on. */
  classicSeenMs?: number;
  /** What the band is clamped to afterwards. `most` may be Infinity. */
  least: number;
  most: number;
}

/**
 * A strategy's state for one container name. Every time that it sees is model time, so it need not know of
 * the time scale. The floor, the OOM response, rounding and the caps are applied to its band afterwards.
 */
export interface StrategyState {
  addSample(sample: UsageSample): void;
  /** Undefined leaves the resource to `classic`, as while there is too little history. */
  estimate(resource: Resource, context: StrategyContext): Band | undefined;
  /** Why the estimate is what it is, in a sentence or two. */
  describe(resource: Resource, context: StrategyContext): string;
  /** JSON of bounded size for the checkpoint, with a version of its own. */
  save(): unknown;
}

/** An alternative to `classic`. The histograms are kept beside it, so a VPA can always switch back. */
export interface Strategy {
  name: string;
  /** `saved` is what `save` returned, or anything at all if the checkpoint is corrupt: then start afresh. */
  create(saved?: unknown): StrategyState;
}
