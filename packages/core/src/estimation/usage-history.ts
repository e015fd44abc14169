import { MINUTE_MS, type Resource } from '../units/index.ts';
import { BUCKETS } from './buckets.ts';
import { DecayingHistogram } from './histogram.ts';
import { peakIntervalMs, type EstimationSettings } from './settings.ts';
import type { UsageSample } from './strategy.ts';

const CPU_WEIGHT_PER_MINUTE = 0.1;
const PEAK_WEIGHT = 1;
const NEVER = Number.NEGATIVE_INFINITY;

type PeakKind = 'usagePeak' | 'oomPeak';

/** One container in one pod. Its highest memory of the interval is in the histogram, dated at the end. */
export interface Instance {
  lastCpuMs: number;
  lastMemoryMs: number;
  intervalEndMs: number;
  usagePeak: number;
  oomPeak: number;
}

/** What the containers of one name have used, across pods: every CPU sample, and memory's peaks. */
export class UsageHistory {
  readonly cpu: DecayingHistogram;
  readonly memory: DecayingHistogram;
  readonly instances = new Map<string, Instance>();
  firstSampleMs: number | undefined;
  lastSampleMs: number | undefined;
  /** Model minutes of samples, summed over replicas. */
  sampleCount = 0;

  constructor({ cpu, memory, timeScale }: EstimationSettings) {
    this.cpu = new DecayingHistogram(BUCKETS.cpu, cpu.halfLifeMs / timeScale);
    this.memory = new DecayingHistogram(BUCKETS.memory, memory.halfLifeMs / timeScale);
  }

  /** Returns whether the sample held anything new: one that is repeated or out of order does not. */
  add({ pod, timeMs, cpu, memory, minutes = 1 }: UsageSample, settings: EstimationSettings): boolean {
    const instance = this.instance(pod);
    const hasCpu = cpu !== undefined && cpu >= 0 && timeMs > instance.lastCpuMs;
    const hasMemory = memory !== undefined && memory >= 0 && timeMs >= instance.lastMemoryMs;
    const isNewMemory = hasMemory && timeMs > instance.lastMemoryMs;
    if (hasCpu) {
      instance.lastCpuMs = timeMs;
      this.cpu.add(cpu, CPU_WEIGHT_PER_MINUTE * minutes, timeMs);
    }
    if (hasMemory) {
      instance.lastMemoryMs = timeMs;
      this.addPeak(instance, 'usagePeak', memory, timeMs, peakIntervalMs(settings));
    }
    // CPU samples measure the history's length, unless the source has memory alone.
    if (hasCpu || (isNewMemory && this.cpu.isEmpty)) this.extend(timeMs, timeMs, minutes);
    return hasCpu || isNewMemory;
  }

  /** Counts what a killed container would have needed as its peak, unless the kill is an interval old. */
  addOomPeak(pod: string, bytes: number, timeMs: number, settings: EstimationSettings): void {
    const instance = this.instance(pod);
    const intervalMs = peakIntervalMs(settings);
    if (timeMs < instance.intervalEndMs - intervalMs) return;
    this.addPeak(instance, 'oomPeak', bytes, timeMs, intervalMs);
  }

  /** Goes on with a pod's interval from a history that has just been merged in, so that its day has one peak. */
  reopen(pod: string, open: Pick<Instance, 'intervalEndMs' | PeakKind>, settings: EstimationSettings): void {
    const instance = this.instance(pod);
    const own = { ...instance };
    const intervalMs = peakIntervalMs(settings);
    if (Math.max(own.lastMemoryMs, own.intervalEndMs - intervalMs) >= open.intervalEndMs) return;
    Object.assign(instance, open);
    if (own.intervalEndMs === NEVER) return;
    this.memory.subtract(Math.max(own.usagePeak, own.oomPeak), PEAK_WEIGHT, own.intervalEndMs);
    for (const kind of ['usagePeak', 'oomPeak'] as const)
      this.addPeak(instance, kind, own[kind], own.lastMemoryMs, intervalMs);
  }

  extend(firstMs: number | undefined, lastMs: number | undefined, sampleCount: number): void {
    if (firstMs !== undefined) this.firstSampleMs = Math.min(this.firstSampleMs ?? firstMs, firstMs);
    if (lastMs !== undefined) this.lastSampleMs = Math.max(this.lastSampleMs ?? lastMs, lastMs);
    this.sampleCount += sampleCount;
  }

  get spanMs(): number {
    return Math.max(0, (this.lastSampleMs ?? 0) - (this.firstSampleMs ?? Number.POSITIVE_INFINITY));
  }

  /** The history's length in confidence intervals: by its span or by its samples, whichever is less. */
  confidence(resource: Resource, settings: EstimationSettings): number {
    const { confidenceIntervalMs } = settings[resource];
    return Math.min(
      (this.spanMs * settings.timeScale) / confidenceIntervalMs,
      this.sampleCount / (confidenceIntervalMs / MINUTE_MS),
    );
  }

  instance(pod: string): Instance {
    let instance = this.instances.get(pod);
    if (!instance) {
      instance = { lastCpuMs: NEVER, lastMemoryMs: NEVER, intervalEndMs: NEVER, usagePeak: 0, oomPeak: 0 };
      this.instances.set(pod, instance);
    }
    return instance;
  }

  private addPeak(
    instance: Instance,
    kind: PeakKind,
    bytes: number,
    timeMs: number,
    intervalMs: number,
  ): void {
    if (instance.intervalEndMs === NEVER) instance.intervalEndMs = timeMs;
    if (timeMs >= instance.intervalEndMs) {
      instance.intervalEndMs += (Math.floor((timeMs - instance.intervalEndMs) / intervalMs) + 1) * intervalMs;
      instance.usagePeak = 0;
      instance.oomPeak = 0;
    } else {
      const peak = Math.max(instance.usagePeak, instance.oomPeak);
      if (bytes <= peak) return;
      this.memory.subtract(peak, PEAK_WEIGHT, instance.intervalEndMs);
    }
    this.memory.add(bytes, PEAK_WEIGHT, instance.intervalEndMs);
    instance[kind] = bytes;
  }
}
