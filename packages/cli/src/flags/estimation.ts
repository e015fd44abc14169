import { NO_GATES, type FeatureGates } from '@snug/core/api';
import {
  DEFAULT_SETTINGS,
  wholeAmount,
  type EstimationSettings,
  type ResourceSettings,
} from '@snug/core/estimation';
import { amountOf, MIB, SECOND_MS, type Resource } from '@snug/core/units';
import { flag, type FlagValues } from '../syntax/index.ts';

const { cpu, memory, ...defaults } = DEFAULT_SETTINGS;
const FRACTION = { min: 0, max: 1 };
const AMOUNT = { min: 0, max: 1e14 };
const DURATION = { min: SECOND_MS };

/** How usage becomes a recommendation. */
export const ESTIMATION_FLAGS = {
  'target-cpu-percentile': flag.float(
    cpu.targetPercentile,
    'The percentile of CPU usage behind the target',
    FRACTION,
  ),
  'recommendation-lower-bound-cpu-percentile': flag.float(
    cpu.lowerPercentile,
    'The percentile of CPU usage behind the lower bound',
    FRACTION,
  ),
  'recommendation-upper-bound-cpu-percentile': flag.float(
    cpu.upperPercentile,
    'The percentile of CPU usage behind the upper bound',
    FRACTION,
  ),
  'target-memory-percentile': flag.float(
    memory.targetPercentile,
    'The percentile of memory peaks behind the target',
    FRACTION,
  ),
  'recommendation-lower-bound-memory-percentile': flag.float(
    memory.lowerPercentile,
    'The percentile of memory peaks behind the lower bound',
    FRACTION,
  ),
  'recommendation-upper-bound-memory-percentile': flag.float(
    memory.upperPercentile,
    'The percentile of memory peaks behind the upper bound',
    FRACTION,
  ),
  'recommendation-margin-fraction': flag.float(cpu.margin, 'Headroom on top of each percentile', {
    min: 0,
    max: 1000,
  }),
  'pod-recommendation-min-cpu-millicores': flag.float(
    cpu.podMinimum,
    'The least CPU for a pod, shared by its containers',
    AMOUNT,
  ),
  'pod-recommendation-min-memory-mb': flag.float(
    memory.podMinimum / MIB,
    'The least memory for a pod, in MiB, shared by its containers',
    AMOUNT,
  ),
  'confidence-interval-cpu': flag.duration(
    '24h',
    'The history after which the upper CPU bound has narrowed to twice its percentile',
    DURATION,
  ),
  'confidence-interval-memory': flag.duration(
    '24h',
    'The history after which the upper memory bound has narrowed to twice its percentile',
    DURATION,
  ),
  'cpu-histogram-decay-half-life': flag.duration(
    '24h',
    'The age at which a CPU sample weighs half',
    DURATION,
  ),
  'memory-histogram-decay-half-life': flag.duration(
    '24h',
    'The age at which a memory peak weighs half',
    DURATION,
  ),
  'memory-aggregation-interval': flag.duration(
    '24h',
    'Each container gives one memory peak for this long',
    DURATION,
  ),
  'memory-aggregation-interval-count': flag.int(
    defaults.memoryIntervalCount,
    'For how many such intervals OOM evidence lasts, and the history of a removed container',
    { min: 1 },
  ),
  'oom-bump-up-ratio': flag.float(
    defaults.oomBumpRatio,
    'Multiplies the memory at which a container was OOM-killed',
    { min: 1, max: 1000 },
  ),
  'oom-min-bump-up-bytes': flag.float(
    defaults.oomMinBumpBytes,
    'The least that memory rises after an OOM kill',
    AMOUNT,
  ),
  'round-cpu-millicores': flag.int(1, 'Round CPU up to a multiple of this', AMOUNT),
  'round-memory-bytes': flag.int(1, 'Round memory up to a multiple of this', AMOUNT),
  'humanize-memory': flag.bool(false, 'Round memory up to whole MiB, so that it reads well'),
  'cpu-integer-post-processor-enabled': flag.bool(
    false,
    "Round CPU up to whole cores where a VPA's integerCPU annotation asks",
  ),
  'container-recommendation-max-allowed-cpu': flag.quantity(
    '',
    'The most CPU for a container whose policy has no maxAllowed for it',
  ),
  'container-recommendation-max-allowed-memory': flag.quantity(
    '',
    'The most memory for a container whose policy has no maxAllowed for it',
  ),
};

export type EstimationFlags = FlagValues<typeof ESTIMATION_FLAGS> & {
  'time-scale'?: number;
  'feature-gates'?: FeatureGates;
};

export function settingsFrom(flags: EstimationFlags): EstimationSettings {
  return {
    cpu: resourceSettings(
      flags,
      'cpu',
      flags['pod-recommendation-min-cpu-millicores'],
      flags['round-cpu-millicores'],
    ),
    memory: resourceSettings(
      flags,
      'memory',
      flags['pod-recommendation-min-memory-mb'] * MIB,
      flags['round-memory-bytes'],
    ),
    memoryIntervalMs: flags['memory-aggregation-interval'],
    memoryIntervalCount: flags['memory-aggregation-interval-count'],
    oomBumpRatio: flags['oom-bump-up-ratio'],
    oomMinBumpBytes: flags['oom-min-bump-up-bytes'],
    humanizeMemory: flags['humanize-memory'],
    integerCpu: flags['cpu-integer-post-processor-enabled'],
    perVpaConfig: (flags['feature-gates'] ?? NO_GATES).PerVPAConfig,
    timeScale: flags['time-scale'] ?? 1,
  };
}

function resourceSettings(
  flags: EstimationFlags,
  resource: Resource,
  podMinimum: number,
  roundTo: number,
): ResourceSettings {
  const targetPercentile = flags[`target-${resource}-percentile`];
  return {
    // The bounds give way to the target, or a pod at the target would be out of them.
    lowerPercentile: Math.min(targetPercentile, flags[`recommendation-lower-bound-${resource}-percentile`]),
    targetPercentile,
    upperPercentile: Math.max(targetPercentile, flags[`recommendation-upper-bound-${resource}-percentile`]),
    margin: flags['recommendation-margin-fraction'],
    halfLifeMs: flags[`${resource}-histogram-decay-half-life`],
    confidenceIntervalMs: flags[`confidence-interval-${resource}`],
    podMinimum: wholeAmount(podMinimum),
    roundTo,
    maxAllowed: amountOf(resource, flags[`container-recommendation-max-allowed-${resource}`]) ?? 0,
  };
}
