import type { Bus } from '@snug/bus';
import type { StrategyName } from '@snug/core/adaptive';
import type { FeatureGates } from '@snug/core/api';
import type { EstimationSettings } from '@snug/core/estimation';
import type { LeaseTiming, WatchContext } from '@snug/kube';
import type { PrometheusOptions, UsageSchema } from '@snug/kube/prometheus';
import type { Health, Registry } from '@snug/runtime/monitoring';

export interface RecommenderContext extends WatchContext {
  bus: Bus;
  registry: Registry;
  health: Health;
  gates: FeatureGates;
}

export interface ExternalMetricsOptions {
  /** Either may be empty. */
  metrics: { cpu: string; memory: string };
  containerLabel: string;
}

export interface PrometheusHistoryOptions {
  server: PrometheusOptions;
  schema: UsageSchema;
  acceptsPartialAnswers?: boolean;
  lengthMs: number;
  resolutionMs: number;
  /** The series that tells which labels past pods had. */
  podLabels: { query: string; prefix: string; namespaceLabel: string; podLabel: string };
}

export interface ShardingOptions {
  leaseNamespace: string;
  leasePrefix: string;
  timing: LeaseTiming;
}

export interface RecommenderOptions {
  name: string;
  intervalMs: number;
  settings: EstimationSettings;
  defaultStrategy: StrategyName;
  writerCount: number;
  checkpointsGcIntervalMs: number;
  /** In place of metrics.k8s.io. */
  externalMetrics?: ExternalMetricsOptions;
  /** In place of checkpoints. */
  prometheus?: PrometheusHistoryOptions;
  sharding?: ShardingOptions;
}
