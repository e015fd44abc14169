import { setImmediate as nextTurn } from 'node:timers/promises';
import { controllerOf, type Pod } from '@snug/core/api';
import { MINUTE_MS, SECOND_MS } from '@snug/core/units';
import { pause, repeat, type Logger } from '@snug/runtime';
import type { ProcessMetrics } from '../monitoring/process-metrics.ts';
import type { Subject, TrackedPod } from '../tracking/subject.ts';
import type { Subjects } from '../tracking/subjects.ts';
import type { Meter } from './meter.ts';
import type { Sampler } from './sampler.ts';

const SUBJECTS_PER_TURN = 200;
const GATHER_MS = 100;
const RETRY_MS = 5 * SECOND_MS;
const LONGEST_EAGER_WAIT_MS = 3 * MINUTE_MS;

export interface SamplingParts {
  subjects: Subjects;
  sampler: Sampler;
  meter: Meter;
  metrics: ProcessMetrics;
  log: Logger;
  /** Called for each VPA after its pods have been sampled. */
  onSampled(subject: Subject): void;
}

/** When usage is sampled: every pod once an interval, and at once those that somebody is waiting for. */
export class SamplingLoops {
  lastPassMs = performance.now();
  private readonly eager = new Set<Subject>();
  private isAskingEagerly = false;
  private hasNewcomer = false;
  private passing: Promise<unknown> | undefined;

  constructor(
    private readonly parts: SamplingParts,
    private readonly signal: AbortSignal,
  ) {}

  start(): void {
    const { sampler, log } = this.parts;
    const { signal } = this;
    // The interval counts from a pass's start, so that a slow metrics API costs no samples.
    repeat(0, { action: 'sample usage', log, signal }, () => {
      const interval = pause(sampler.measurementGapMs, signal);
      return (this.passing = this.pass()).finally(() => interval);
    });
    if (sampler.simulationGapMs < sampler.measurementGapMs) {
      repeat(sampler.simulationGapMs, { action: 'sample annotations', log, signal }, () =>
        this.simulateAll(),
      );
    }
  }

  /** Asks for the VPA's usage now, if it has a pod that should not wait for the next pass. */
  hurry(subject: Subject): void {
    if (this.awaitedPods(subject).length === 0) return;
    this.eager.add(subject);
    this.hasNewcomer ||= !subject.wasPolled;
    if (!this.isAskingEagerly) void this.askEagerly();
  }

  private async pass(): Promise<void> {
    const { subjects, sampler, meter, metrics } = this.parts;
    const endPass = metrics.timeStep('total');
    const endLoad = metrics.timeStep('LoadMetrics');
    const all = [...subjects.values()];
    const pods = all.flatMap((subject) => [...subject.pods.values()].map(({ pod }) => pod));
    const wanted = pods.filter((pod) => sampler.needsReadings(pod));
    const readings = wanted.length > 0 ? await meter.read(wanted) : new Map();
    endLoad();

    const endUpdate = metrics.timeStep('UpdateVPAs');
    const hasOwnLoop = sampler.simulationGapMs < sampler.measurementGapMs;
    await this.eachOf(all, (subject) => {
      for (const tracked of subject.pods.values()) {
        sampler.measure(subject, tracked, readings);
        if (hasOwnLoop) sampler.simulateIfNew(subject, tracked);
        else sampler.simulate(subject, tracked);
      }
      subject.wasPolled ||= wanted.length > 0;
      this.parts.onSampled(subject);
    });
    endUpdate();
    endPass();
    this.lastPassMs = performance.now();
  }

  private async simulateAll(): Promise<void> {
    await this.eachOf([...this.parts.subjects.values()], (subject) => {
      const sampled = [...subject.pods.values()].filter((tracked) =>
        this.parts.sampler.simulate(subject, tracked),
      );
      if (sampled.length > 0) this.parts.onSampled(subject);
    });
  }

  private async askEagerly(): Promise<void> {
    const { sampler, meter, subjects } = this.parts;
    this.isAskingEagerly = true;
    let askedMs = Number.NEGATIVE_INFINITY;
    while (this.eager.size > 0 && !this.signal.aborted) {
      // A pass that is under way may bring what is wanted.
      await Promise.allSettled([pause(GATHER_MS, this.signal), this.passing]);
      const isRetry = performance.now() - askedMs >= RETRY_MS;
      if (!isRetry && !this.hasNewcomer) continue;
      this.hasNewcomer = false;
      for (const subject of this.eager) {
        if (!subjects.has(subject) || this.awaitedPods(subject).length === 0) this.eager.delete(subject);
      }
      const asking = [...this.eager].filter(({ wasPolled }) => isRetry || !wasPolled);
      if (asking.length === 0) continue;
      if (isRetry) askedMs = performance.now();

      const readings = await meter.read(
        asking.flatMap((subject) => this.awaitedPods(subject).map(({ pod }) => pod)),
      );
      await this.eachOf(asking, (subject) => {
        const awaited = this.awaitedPods(subject);
        subject.wasPolled = true;
        for (const tracked of awaited) {
          sampler.measure(subject, tracked, readings);
          sampler.simulateIfNew(subject, tracked);
        }
        this.parts.onSampled(subject);
      });
    }
    this.isAskingEagerly = false;
  }

  /** The unsampled pods of a VPA that has had no sample yet, and those of Jobs, which may end before the next pass. */
  private awaitedPods(subject: Subject): TrackedPod[] {
    const isJob = (pod: Pod): boolean => controllerOf(pod)?.kind === 'Job';
    const lacksUsage = subject.lastSampleMs === undefined || !subject.wasPolled;
    if (!lacksUsage && !subject.vpa.spec.targetRef?.kind.endsWith('Job')) return [];
    const nowMs = Date.now();
    return [...subject.pods.values()].filter(
      ({ pod, runningSinceMs = 0, measuredAtMs, simulatedAtMs }) =>
        (measuredAtMs ?? (subject.wasPolled ? simulatedAtMs : undefined)) === undefined &&
        nowMs - runningSinceMs < LONGEST_EAGER_WAIT_MS &&
        (lacksUsage || isJob(pod)) &&
        this.parts.sampler.needsReadings(pod),
    );
  }

  private async eachOf(subjects: readonly Subject[], work: (subject: Subject) => void): Promise<void> {
    for (const [index, subject] of subjects.entries()) {
      if (index % SUBJECTS_PER_TURN === SUBJECTS_PER_TURN - 1) await nextTurn();
      if (this.signal.aborted) return;
      if (this.parts.subjects.has(subject)) this.parts.subjects.guarded(subject.key, () => work(subject));
    }
  }
}
