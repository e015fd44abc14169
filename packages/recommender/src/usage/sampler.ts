import { USAGE_ANNOTATIONS } from '@snug/core/annotations';
import {
  isKwokNode,
  keyOf,
  managedContainers,
  parseTime,
  resourcesIn,
  type FeatureGates,
  type Pod,
} from '@snug/core/api';
import { amountOf, MINUTE_MS, RESOURCES, SECOND_MS, type Amounts } from '@snug/core/units';
import { API, type EventRecorder } from '@snug/kube';
import type { RecommenderOptions } from '../options.ts';
import type { ClusterView } from '../tracking/cluster-view.ts';
import type { Observer } from '../tracking/observer.ts';
import type { Subject, TrackedPod } from '../tracking/subject.ts';
import type { Meter } from './meter.ts';
import { noteService, withoutIdleness } from './no-ready-pod.ts';
import { minutesCovered, simulatedUsage } from './simulation.ts';
import type { Readings } from './source.ts';
import { isRestarting, isStartingUp } from './start-up.ts';

// metrics-server has new figures every 15 s at best, so a time scale gains nothing from asking much more often.
const SHORTEST_SCALED_POLL_MS = 10 * SECOND_MS;

export interface SamplerParts {
  view: ClusterView;
  observer: Observer;
  meter: Meter;
  events: EventRecorder;
  gates: FeatureGates;
}

/** Turns annotations and readings into samples. For each resource of a pod on a kwok node, an annotation wins. */
export class Sampler {
  /** The real time between samples from annotations, and between those from the metrics API. */
  readonly simulationGapMs: number;
  readonly measurementGapMs: number;
  private readonly timeScale: number;

  constructor(
    private readonly parts: SamplerParts,
    { intervalMs, settings: { timeScale } }: RecommenderOptions,
  ) {
    this.timeScale = timeScale;
    this.simulationGapMs = Math.min(intervalMs, Math.max(intervalMs / timeScale, SECOND_MS));
    this.measurementGapMs = Math.min(intervalMs, Math.max(intervalMs / timeScale, SHORTEST_SCALED_POLL_MS));
  }

  /** Samples the pod if it has had no whole sample yet, or if its annotations differ from those of `before`. */
  simulateIfNew(subject: Subject, tracked: TrackedPod, before?: Pod): void {
    const differs = ({ key }: { key: string }): boolean =>
      before !== undefined && before.metadata.annotations?.[key] !== tracked.pod.metadata.annotations?.[key];
    const hasChanged = differs(USAGE_ANNOTATIONS.cpu) || differs(USAGE_ANNOTATIONS.memory);
    const node = tracked.isHalfSimulated && this.parts.view.nodeOf(tracked.pod);
    const isRestIdle = node && this.parts.meter.isUnmeasured(node);
    if (tracked.simulatedAtMs === undefined || hasChanged || isRestIdle) this.simulate(subject, tracked);
  }

  /** Returns whether the pod gave a sample. */
  simulate(subject: Subject, tracked: TrackedPod): boolean {
    const { view, meter, events, observer, gates } = this.parts;
    const { pod } = tracked;
    const node = view.nodeOf(pod);
    if (!node || (pod.status?.phase !== 'Running' && !hasRunUnseen(subject, tracked))) return false;
    const isUnmeasured = meter.isUnmeasured(node);
    const { amounts = {}, problems = [] } = simulatedUsage(pod, node, isUnmeasured) ?? {};
    for (const message of problems) {
      events.record(API.pods, pod, { type: 'Warning', reason: 'UsageAnnotationInvalid', message });
    }
    if (amounts.cpu === undefined && amounts.memory === undefined) return false;

    const timeMs = Date.now();
    const minutes = minutesCovered(
      timeMs - (tracked.simulatedAtMs ?? timeMs),
      this.simulationGapMs,
      this.timeScale,
    );
    tracked.simulatedAtMs = timeMs;
    tracked.isHalfSimulated = !isUnmeasured && RESOURCES.some((resource) => amounts[resource] === undefined);
    const sample = { timeMs, pod: pod.metadata.name, cpu: amounts.cpu, memory: amounts.memory, minutes };
    for (const { name } of managedContainers(pod.spec, subject.vpa, gates))
      observer.addSample(subject, pod, name, sample);
    return true;
  }

  measure(subject: Subject, tracked: TrackedPod, readings: Readings): void {
    const { pod, measuredAtMs, earlyStampsMs } = tracked;
    const ofPod = readings.get(keyOf(pod));
    if (!ofPod || !this.needsReadings(pod)) return;
    const annotated = this.annotatedUsage(pod);
    const managed = managedContainers(pod.spec, subject.vpa, this.parts.gates);
    const nowMs = Date.now();
    if ((measuredAtMs ?? 0) > nowMs + MINUTE_MS) forgetStamps(subject, tracked);
    noteService(subject, pod, nowMs);
    const isEarly = (stampMs: number): boolean =>
      stampMs > nowMs || earlyStampsMs?.includes(stampMs) === true;
    if (ofPod.some(({ timeMs }) => timeMs > nowMs))
      tracked.earlyStampsMs = ofPod.map(({ timeMs }) => timeMs).filter(isEarly);
    for (const { container, timeMs: stampMs, cpu, memory } of ofPod) {
      if (earlyStampsMs?.includes(stampMs) || !managed.some(({ name }) => name === container)) continue;
      // A sample from a clock that runs ahead would outweigh all history.
      const timeMs = Math.min(stampMs, nowMs);
      tracked.measuredAtMs = Math.max(timeMs, tracked.measuredAtMs ?? 0);
      const sample = withoutIdleness(subject, container, {
        timeMs,
        pod: pod.metadata.name,
        cpu: annotated.cpu === undefined ? cpu : undefined,
        memory: annotated.memory === undefined ? memory : undefined,
        minutes: minutesCovered(timeMs - (measuredAtMs ?? timeMs), this.measurementGapMs, this.timeScale),
        isStartingUp:
          isStartingUp(tracked, nowMs, this.timeScale) ||
          isRestarting(tracked, container, subject, nowMs, (each) =>
            this.parts.observer.groupOf(subject, each),
          ),
        cpuLimit: subject.model.strategy && amountOf('cpu', resourcesIn(pod, container)?.limits?.cpu),
      });
      if (sample) this.parts.observer.addSample(subject, pod, container, sample);
    }
  }

  needsReadings(pod: Pod): boolean {
    if (pod.status?.phase !== 'Running') return false;
    const annotated = this.annotatedUsage(pod);
    return RESOURCES.some((resource) => annotated[resource] === undefined);
  }

  private annotatedUsage(pod: Pod): Amounts {
    const node = pod.metadata.annotations && this.parts.view.nodeOf(pod);
    return (node && isKwokNode(node) && simulatedUsage(pod, node, false)?.amounts) || {};
  }
}

/** kwok completes a Job's pod at once, maybe before its owners are known here. */
function hasRunUnseen({ startedMs }: Subject, { pod, simulatedAtMs }: TrackedPod): boolean {
  const isRecent = (parseTime(pod.metadata.creationTimestamp) ?? 0) + SECOND_MS > startedMs;
  return pod.status?.phase === 'Succeeded' && simulatedAtMs === undefined && isRecent;
}

/** After this process's clock was set back, each new sample would look out of order. */
function forgetStamps({ models }: Subject, tracked: TrackedPod): void {
  tracked.measuredAtMs = undefined;
  for (const model of models) model.forgetPod(tracked.pod.metadata.name);
}
