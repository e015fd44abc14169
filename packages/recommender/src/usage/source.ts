import type { Amounts } from '@snug/core/units';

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
  /** Takes the names of the wanted pods by namespace, and may give more. A 404 means that the API is not served. */
  read(podsByNamespace: ReadonlyMap<string, readonly string[]>): Promise<Readings>;
  /** The nodes that it has figures for, if it can tell. */
  measuredNodes?(): Promise<string[]>;
}

export interface SourceProblem {
  reason: 'NoMetricsApi' | 'MetricsApiFailing';
  message: string;
}
