import { DAY_MS, SECOND_MS } from '@snug/core/units';
import { summariseSources, type ReplayedSeries, type ReplayOptions } from '../replay.ts';

export interface Problems {
  warnings: string[];
  /** One for each input that could not be read. */
  errors: string[];
}

export function jsonReport(
  series: readonly ReplayedSeries[],
  options: ReplayOptions,
  problems: Problems,
): string {
  return JSON.stringify({
    version: 1,
    mode: options.mode,
    lean: options.lean,
    warm_up_days: options.warmUpMs / DAY_MS,
    sources: summariseSources(series).map(({ source, strategy, seriesCount, scores }) => ({
      name: source,
      strategy,
      series_count: seriesCount,
      ...scores,
    })),
    series: series.flatMap(({ name, source, runs }) =>
      runs.map(({ strategy, scores, changes }) => ({
        name,
        source,
        strategy,
        scored: scores !== undefined,
        ...scores,
        changes: changes.map(({ timeMs, cpuCores, memoryBytes, action }) => ({
          timestamp: timeMs / SECOND_MS,
          cpu_cores: cpuCores,
          memory_bytes: memoryBytes,
          action,
        })),
      })),
    ),
    ...problems,
  });
}
