import type { PrometheusHistoryOptions, RecommenderOptions } from '@snug/recommender';
import { UsageError } from '@snug/runtime';
import { settingsFrom } from '../flags/estimation.ts';
import { prometheusOptionsFrom, usageSchemaFrom } from '../flags/prometheus.ts';
import type { RECOMMENDER_FLAGS } from '../flags/recommender.ts';
import type { FlagValues } from '../syntax/index.ts';
import { leaseTimingOf } from './role-settings.ts';

type Flags = FlagValues<typeof RECOMMENDER_FLAGS>;

/** Throws for flags that contradict one another. */
export function recommenderOptionsFrom(flags: Flags): RecommenderOptions {
  const metrics = {
    cpu: flags['external-metrics-cpu-metric'],
    memory: flags['external-metrics-memory-metric'],
  };
  if (flags['use-external-metrics'] && !metrics.cpu && !metrics.memory) {
    throw new UsageError(
      '--use-external-metrics needs --external-metrics-cpu-metric, --external-metrics-memory-metric or both',
    );
  }
  const leasePrefix = `${flags['leader-elect-resource-name']}-${flags['recommender-name']}`.toLowerCase();
  if (flags.sharding && !/^[a-z\d][a-z\d-]{0,61}[a-z\d]$/.test(leasePrefix)) {
    throw new UsageError(
      '--sharding names its Leases after --leader-elect-resource-name and --recommender-name: keep them to letters, digits and dashes, 62 in all',
    );
  }
  return {
    name: flags['recommender-name'],
    intervalMs: flags['recommender-interval'],
    settings: settingsFrom(flags),
    defaultStrategy: flags.strategy,
    writerCount: flags['update-worker-count'],
    checkpointsGcIntervalMs: flags['checkpoints-gc-interval'],
    externalMetrics: flags['use-external-metrics']
      ? { metrics, containerLabel: flags['container-name-label'] }
      : undefined,
    prometheus:
      flags.storage.trim().toLowerCase() === 'prometheus' ? prometheusHistoryFrom(flags) : undefined,
    sharding: flags.sharding
      ? {
          leaseNamespace: flags['leader-elect-resource-namespace'],
          leasePrefix,
          timing: leaseTimingOf(flags),
        }
      : undefined,
  };
}

/** Upstream takes any other word for checkpoints, so it cannot be refused. */
export function storageDoubt(storage: string): string | undefined {
  return /^(|checkpoints?|prometheus)$/i.test(storage.trim())
    ? undefined
    : `--storage is ${JSON.stringify(storage)}, so checkpoints are used: write checkpoint or prometheus`;
}

function prometheusHistoryFrom(flags: Flags): PrometheusHistoryOptions {
  return {
    server: prometheusOptionsFrom(flags['prometheus-address'], flags),
    schema: usageSchemaFrom(flags),
    acceptsPartialAnswers: flags['prometheus-accept-partial'],
    lengthMs: flags['history-length'],
    resolutionMs: flags['history-resolution'],
    podLabels: {
      query: flags['metric-for-pod-labels'],
      prefix: flags['pod-label-prefix'],
      namespaceLabel: flags['pod-namespace-label'],
      podLabel: flags['pod-name-label'],
    },
  };
}
