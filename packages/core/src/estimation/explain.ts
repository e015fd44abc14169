import type { Vpa, VpaCheckpoint } from '../api/index.ts';
import type { Resource } from '../units/index.ts';
import type { Step } from './band.ts';
import { BUCKETS } from './buckets.ts';
import { parseCheckpoint, restoreCheckpoint } from './checkpoint.ts';
import { deriveResource, type ResourceEstimate } from './derive.ts';
import { DEFAULT_SETTINGS } from './settings.ts';
import type { Strategy } from './strategy.ts';
import { VpaModel } from './vpa-model.ts';

export interface ResourceDerivation {
  resource: Resource;
  /** The history's length in confidence intervals. Below 1 it counts as low. */
  confidence: number;
  /** Each used bucket's upper edge, with its share of the weight. */
  distribution: { upTo: number; share: number }[];
  steps: Step[];
  result: ResourceEstimate;
}

export interface ContainerDerivation {
  containerName: string;
  strategy: string;
  /** False for a checkpoint that upstream wrote: default flags are then assumed. */
  knowsSettings: boolean;
  timeScale: number;
  sampleCount: number;
  firstSampleMs: number | undefined;
  lastSampleMs: number | undefined;
  resources: ResourceDerivation[];
}

/**
 * Repeats the recommender's steps from a checkpoint and the VPA alone, as of `nowMs`.
 * Throws a RangeError for a checkpoint that the recommender would not use either.
 */
export function explainCheckpoint(
  vpa: Vpa,
  checkpoint: VpaCheckpoint,
  nowMs: number,
  strategies: readonly Strategy[] = [],
): ContainerDerivation {
  const containerName = checkpoint.spec?.containerName ?? '';
  const stored = parseCheckpoint(checkpoint);
  const strategy = strategies.find(({ name }) => name === stored.state?.strategy?.name);
  const model = new VpaModel(vpa, stored.state?.settings ?? DEFAULT_SETTINGS, strategy);
  restoreCheckpoint(model, containerName, stored, nowMs);

  const container = model.container(containerName);
  const { usage, rules } = container;
  const floorShare =
    stored.state?.floorShare ?? (vpa.status?.recommendation?.containerRecommendations?.length || 1);
  const resources = rules.resources
    .filter((resource) => !usage[resource].isEmpty)
    .map((resource): ResourceDerivation => {
      const steps: Step[] = [];
      const result = deriveResource(container, resource, { vpa, nowMs, floorShare }, steps);
      const { weights, total } = usage[resource].export();
      const distribution = weights
        .filter(([, weight]) => weight > 0)
        .map(([bucket, weight]) => ({ upTo: BUCKETS[resource].upperEdge(bucket), share: weight / total }));
      return {
        resource,
        confidence: usage.confidence(resource, rules.settings),
        distribution,
        steps,
        result,
      };
    });
  return {
    containerName,
    strategy: strategy?.name ?? 'classic',
    knowsSettings: stored.state !== undefined,
    timeScale: model.settings.timeScale,
    sampleCount: usage.sampleCount,
    firstSampleMs: usage.firstSampleMs,
    lastSampleMs: usage.lastSampleMs,
    resources,
  };
}

/** `Kind/name` of the VPA's workload, for people. */
export function targetOf({ spec }: Vpa): string {
  return `${spec.targetRef?.kind}/${spec.targetRef?.name}`;
}
