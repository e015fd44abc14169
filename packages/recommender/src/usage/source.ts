import type { Amounts, Resource } from '@snug/core/units';
import { ApiError } from '@snug/kube';

export interface Reading extends Amounts {
  container: string;
  timeMs: number;
}

/** By `namespace/pod`. */
export type Readings = Map<string, Reading[]>;

/** Where the usage of pods on real nodes comes from. */
export interface UsageSource {
  /** The API group, for messages. */
  readonly name: string;
  /** What a user should check when it has nothing on a pod. */
  readonly check: string;
  /** Takes the names of the wanted pods by namespace, and may give more. A 404 means that the API is not served. */
  read(podsByNamespace: ReadonlyMap<string, readonly string[]>): Promise<Readings>;
  /** The nodes that it has figures for, if it can tell. */
  measuredNodes?(): Promise<string[]>;
  problemIn?(namespace: string): LocalProblem | undefined;
}

/** Why one namespace lacks a metric, while others may have it. */
export interface LocalProblem {
  message: string;
  sinceMs: number;
  /** Those that it lacks. */
  resources: Resource[];
}

export function describeFailure(error: unknown): string {
  return error instanceof ApiError ? `answers with HTTP ${error.code}` : 'does not answer';
}

export interface SourceProblem {
  reason: 'NoMetricsApi' | 'MetricsApiFailing';
  message: string;
}
