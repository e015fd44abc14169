import { modeOf } from '@snug/core/api';
import type { ContainerEstimate, UsageSample } from '@snug/core/estimation';
import { RESOURCES, type Resource } from '@snug/core/units';
import { Counter, Histogram, sizeLog2, type Registry } from '@snug/runtime/monitoring';
import type { Subject } from '../tracking/subject.ts';

const RELATIVE_BUCKETS = [
  -1, -0.75, -0.5, -0.25, -0.1, -0.05, -0.025, -0.01, -0.005, -0.0025, -0.001, 0, 0.001, 0.0025, 0.005, 0.01,
  0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 10, 25, 50, 100,
];
const doubling = (first: number): number[] => Array.from({ length: 17 }, (_, power) => first * 2 ** power);

interface ResourceHistograms {
  over: Histogram;
  under: Histogram;
  recommended: Histogram;
}

/** Upstream's `vpa_quality_*` series: each sample against the target that stood when it was taken. */
export class QualityMetrics {
  private readonly relativeDiffs: Histogram;
  private readonly relativeChanges: Histogram;
  private readonly unrecommended: Counter;
  private readonly byResource: Record<Resource, ResourceHistograms>;

  constructor(registry: Registry) {
    const registers = [registry];
    const histogram = (name: string, help: string, buckets: number[], ...labels: string[]): Histogram =>
      new Histogram({
        name: `vpa_quality_${name}`,
        help,
        buckets,
        labelNames: ['update_mode', ...labels],
        registers,
      });
    const histogramsOf = (
      prefix: string,
      unit: string,
      buckets: number[],
      ...labels: string[]
    ): ResourceHistograms => ({
      over: histogram(
        `${prefix}_recommendation_over_usage_diffs_${unit}`,
        'The target less usage, when the target is higher',
        buckets,
        'recommendation_missing',
        ...labels,
      ),
      under: histogram(
        `${prefix}_recommendation_lower_equal_usage_diffs_${unit}`,
        'Usage less the target, when the target is no higher',
        buckets,
        'recommendation_missing',
        ...labels,
      ),
      recommended: histogram(
        `${prefix}_recommendations_${unit}`,
        'The target at each sample',
        buckets,
        ...labels,
      ),
    });

    this.relativeDiffs = histogram(
      'usage_recommendation_relative_diffs',
      'Usage less the target, as a share of the target',
      RELATIVE_BUCKETS,
      'resource',
      'is_oom',
    );
    this.relativeChanges = histogram(
      'relative_recommendation_changes',
      'Each change of a target, as a share of the one before',
      RELATIVE_BUCKETS,
      'resource',
      'vpa_size_log2',
    );
    this.unrecommended = new Counter({
      name: 'vpa_quality_usage_sample_missing_recommendation_count',
      help: 'Samples taken while there was no target',
      labelNames: ['update_mode', 'resource', 'is_oom'],
      registers,
    });
    this.byResource = {
      cpu: histogramsOf('cpu', 'cores', doubling(0.01)),
      memory: histogramsOf('mem', 'bytes', doubling(1e6), 'is_oom'),
    };
  }

  observeUsage(subject: Subject, container: string, sample: UsageSample): void {
    for (const resource of RESOURCES) {
      const usage = sample[resource];
      if (usage !== undefined) this.observe(subject, container, resource, usage, 'false');
    }
  }

  observeKill(subject: Subject, container: string, bytes: number): void {
    this.observe(subject, container, 'memory', bytes, 'true');
  }

  /** Call before `estimates` become the subject's. */
  observeChange(subject: Subject, estimates: readonly ContainerEstimate[]): void {
    for (const estimate of estimates) {
      for (const resource of RESOURCES) {
        const [before, after] = [
          targetOf(subject, estimate.containerName, resource),
          estimate[resource]?.target,
        ];
        if (before === 0 || after === undefined || after === before) continue;
        const labels = {
          update_mode: modeOf(subject.vpa),
          resource,
          vpa_size_log2: sizeLog2(subject.pods.size),
        };
        this.relativeChanges.observe(labels, after / before - 1);
      }
    }
  }

  private observe(
    subject: Subject,
    container: string,
    resource: Resource,
    amount: number,
    isOom: string,
  ): void {
    const perUnit = resource === 'cpu' ? 1000 : 1;
    const [usage, target] = [amount / perUnit, targetOf(subject, container, resource) / perUnit];
    const update_mode = modeOf(subject.vpa);
    const labels = resource === 'cpu' ? { update_mode } : { update_mode, is_oom: isOom };
    const { over, under, recommended } = this.byResource[resource];
    if (target > 0) {
      this.relativeDiffs.observe({ update_mode, resource, is_oom: isOom }, (usage - target) / target);
      recommended.observe(labels, target);
    } else {
      this.unrecommended.inc({ update_mode, resource, is_oom: isOom });
    }
    (target > usage ? over : under).observe(
      { ...labels, recommendation_missing: String(target === 0) },
      Math.abs(target - usage),
    );
  }
}

function targetOf({ estimates }: Subject, container: string, resource: Resource): number {
  return estimates.find(({ containerName }) => containerName === container)?.[resource]?.target ?? 0;
}
