import { STRATEGIES, type Lean, type StrategyName } from '@snug/core/adaptive';
import { STRATEGY_ANNOTATIONS } from '@snug/core/annotations';
import type { UpdateMode } from '@snug/core/api';
import type { EstimationSettings } from '@snug/core/estimation';
import { DEFAULT_UPDATE_SETTINGS } from '@snug/core/updates';
import { runClosedLoop, type RequestChange } from './loop/closed-loop.ts';
import { combineScores, scoreSeries, type Scores } from './loop/scores.ts';
import { simulatedVpa } from './loop/simulated-workload.ts';
import type { Trace } from './trace/index.ts';

export interface ReplayOptions {
  strategies: readonly StrategyName[];
  mode: UpdateMode;
  lean: Lean;
  estimation: EstimationSettings;
  warmUpMs: number;
}

export interface StrategyRun {
  strategy: StrategyName;
  changes: RequestChange[];
  /** Undefined for a series that ends within the warm-up. */
  scores: Scores | undefined;
}

export interface ReplayedSeries {
  name: string;
  source: string;
  runs: StrategyRun[];
}

export interface SourceSummary {
  source: string;
  strategy: StrategyName;
  seriesCount: number;
  scores: Scores;
}

export function replayTrace(trace: Trace, options: ReplayOptions): ReplayedSeries {
  const { name, source, samples, containersInPod, kind } = trace;
  const vpa = simulatedVpa(options.mode, { [STRATEGY_ANNOTATIONS.lean.key]: options.lean });
  if (kind) vpa.spec.targetRef = { kind, name };
  const updates = { ...DEFAULT_UPDATE_SETTINGS, gates: { ...DEFAULT_UPDATE_SETTINGS.gates, InPlace: true } };
  const runs = options.strategies.map((strategy): StrategyRun => {
    const changes = runClosedLoop(samples, {
      vpa,
      updates,
      containersInPod,
      estimation: options.estimation,
      strategy: STRATEGIES.find((known) => known.name === strategy),
    });
    return { strategy, changes, scores: scoreSeries(samples, changes, options.warmUpMs) };
  });
  return { name, source, runs };
}

/** One entry for each source and strategy that has a scored series. */
export function summariseSources(series: readonly ReplayedSeries[]): SourceSummary[] {
  return [...new Set(series.map(({ source }) => source))].flatMap((source) => {
    const runs = series.flatMap((one) => (one.source === source ? one.runs : []));
    return [...new Set(runs.map(({ strategy }) => strategy))].flatMap((strategy) => {
      const all = runs.flatMap((run) => (run.strategy === strategy && run.scores) || []);
      const scores = combineScores(all);
      return scores ? [{ source, strategy, seriesCount: all.length, scores }] : [];
    });
  });
}
