import {
  currentResources,
  isFinished,
  isLive,
  keyOf,
  managedContainers,
  modeOf,
  parseTime,
  resourcesIn,
} from '@snug/core/api';
import type { FeatureGates, Pod } from '@snug/core/api';
import {
  BUCKETS,
  floorAt,
  historyWindowMs,
  isRefusalRemembered,
  type ContainerModel,
  type OomKill,
  type UsageSample,
  type VpaModel,
} from '@snug/core/estimation';
import { amountOf, RESOURCES, type Resource } from '@snug/core/units';
import type { Logger } from '@snug/runtime';
import { interruptionBefore, lasting } from '../history/interruption.ts';
import type { ProcessMetrics } from '../monitoring/process-metrics.ts';
import type { QualityMetrics } from '../monitoring/quality.ts';
import type { MemoryEviction } from '../oom/evictions.ts';
import { recentGrowths } from '../oom/growths.ts';
import { newKills, type KnownSize } from '../oom/kills.ts';
import { noteRestarts } from '../usage/start-up.ts';
import type { ClusterView } from './cluster-view.ts';
import { lastingRequestsOf, raiseSize, type Sizes } from './pod-sizes.ts';
import { expectsEvictions, resizeTroubleOf, restartingResourcesOf } from './resize-trouble.ts';
import type { Subject, TrackedPod } from './subject.ts';

export interface ObserverParts {
  view: ClusterView;
  gates: FeatureGates;
  log: Logger;
  quality: QualityMetrics;
  metrics: ProcessMetrics;
  /** Told of history that a restart should not lose. */
  onNews(subject: Subject, lane: 'now' | 'paced'): void;
}

/** What each history's containers held before a round of pods was looked at. */
type Pasts = Map<VpaModel | undefined, Map<string, KnownSize & { countedUpToMs: number }>>;

/** Feeds what happens to pods into their VPA's history: sizes, samples, OOM kills and evictions. */
export class Observer {
  /** The pod that last showed a size to be tried. Asking it first spares each of thousands of pods a search of all. */
  private readonly witnesses = new WeakMap<ContainerModel, string>();

  constructor(private readonly parts: ObserverParts) {}

  /** Takes the oldest first. Pods that are seen for the first time may show kills that the restored history has counted already. */
  observePods(subject: Subject, pods: readonly Pod[]): void {
    const pasts = pastsOf(subject);
    for (const pod of pods) {
      const before = subject.pods.get(pod.metadata.name)?.pod;
      if (before === pod) continue;
      const isKnown = before?.metadata.uid === pod.metadata.uid;
      this.observePod(subject, pod, isKnown ? before : undefined, pasts, pod === pods.at(-1));
    }
  }

  /** It looks at all of the subject's pods, so call it once for a round of changes and not for each. */
  noteResizeTrouble(subject: Subject): void {
    if (mindsResizeTrouble(subject)) {
      const pods = [...subject.pods.values()].map(({ pod }) => pod);
      subject.resizeTrouble = resizeTroubleOf(pods, subject.resizeTrouble, modelNowMs(subject));
    }
    for (const container of subject.model.containers.values()) noteResizeCost(subject, container);
  }

  /**
   * Which of a pod's resize policies count depends on the VPA's, so call it when either changes.
   * While pods of two templates run, what restarts a container in either counts.
   */
  noteResizePolicies(subject: Subject, pods: readonly Pod[], known: readonly Resource[] = []): void {
    const managed = pods.flatMap(({ spec }) => managedContainers(spec, subject.vpa, this.parts.gates));
    const restarting = [...known, ...restartingResourcesOf(managed, subject.vpa)];
    subject.restartingResources = RESOURCES.filter((resource) => restarting.includes(resource));
  }

  forgetPod(subject: Subject, name: string): void {
    subject.pods.delete(name);
    for (const model of subject.models) model.forgetPod(name, Date.now());
  }

  addSample(subject: Subject, pod: Pod, container: string, sample: UsageSample): void {
    const nowMs = Date.now();
    const group = this.groupOf(subject, pod);
    subject.interruption =
      lasting(subject.interruption, nowMs) ??
      interruptionBefore(subject, group, container, sample.pod, nowMs);
    const highestBefore = subject.model.container(container).usage.memory.highest;
    if (!subject.model.addSample(container, sample)) return;
    if (group) addGroupSample(subject, group, pod, container, sample);
    subject.lastSampleMs = nowMs;
    subject.hasUnsavedHistory = true;
    this.parts.quality.observeUsage(subject, container, sample);
    const { memory } = BUCKETS;
    if (sample.memory !== undefined && memory.upperEdge(memory.indexOf(sample.memory)) > highestBefore) {
      this.parts.onNews(subject, 'paced');
    }
  }

  addEviction(
    subject: Subject,
    pod: Pod,
    { offenders, timeMs }: MemoryEviction,
    countedUpToMs: (container: string) => number = () => 0,
  ): void {
    const managed = managedContainers(pod.spec, subject.vpa, this.parts.gates);
    for (const { container, usageBytes } of offenders) {
      if (timeMs <= countedUpToMs(container) || !managed.some(({ name }) => name === container)) continue;
      const requestBytes = memoryRequestOf(pod, container) ?? 0;
      const limitBytes = amountOf('memory', resourcesIn(pod, container)?.limits?.memory);
      const eviction = { timeMs, pod: pod.metadata.name, requestBytes, limitBytes, usageBytes };
      this.addKill(subject, pod, container, eviction);
    }
    if (!subject.pods.has(pod.metadata.name)) this.forgetPod(subject, pod.metadata.name);
  }

  private observePod(
    subject: Subject,
    pod: Pod,
    before: Pod | undefined,
    pasts: Pasts,
    isNewest: boolean,
  ): void {
    const nowMs = Date.now();
    const [overall, ofGroup] = [pasts.get(subject.model), pasts.get(this.groupOf(subject, pod))];
    const countedUpToMs = (name: string): number => (before ? 0 : (overall?.get(name)?.countedUpToMs ?? 0));
    const tracked = (before && subject.pods.get(pod.metadata.name)) ?? untracked(pod);
    tracked.pod = pod;
    tracked.growths = recentGrowths(pod, before, tracked.growths, nowMs);
    if (pod.status?.phase === 'Running') tracked.runningSinceMs ??= nowMs;
    if (before) noteRestarts(tracked, before, nowMs);
    subject.pods.set(pod.metadata.name, tracked);

    if (isLive(pod)) this.noteResizePolicies(subject, [pod], subject.restartingResources);
    for (const container of managedContainers(pod.spec, subject.vpa, this.parts.gates)) {
      const { name } = container;
      this.parts.metrics.countResourceRead(pod, container);
      noteResizeCost(subject, subject.model.container(name));
      const request = currentResources(pod, container).requests?.memory;
      const requestBytes = amountOf('memory', request);
      const isNewSize = !before?.spec.nodeName || request !== resourcesIn(before, name)?.requests?.memory;
      // Without a node, a pod has not tried its size, and belongs to no group.
      if (requestBytes && pod.spec.nodeName && isNewSize) {
        const sinceMs = before ? nowMs : (parseTime(pod.metadata.creationTimestamp) ?? nowMs);
        this.noteRequest(subject, pod, name, {
          requestBytes,
          sinceMs,
          lingers: isFinished(pod) && !isNewest,
        });
      }
      const known = ofGroup?.get(name) ?? overall?.get(name);
      for (const kill of newKills(pod, before, container, nowMs, tracked.growths, known)) {
        if (kill.timeMs > countedUpToMs(name)) this.addKill(subject, pod, name, kill);
      }
    }
    if (before) return;
    for (const eviction of this.parts.view.evictionsOf(keyOf(pod))) {
      if (this.parts.view.podEvictedBy(eviction) === pod)
        this.addEviction(subject, pod, eviction, countedUpToMs);
    }
  }

  private noteRequest(
    subject: Subject,
    pod: Pod,
    container: string,
    { requestBytes, sinceMs, lingers }: { requestBytes: number; sinceMs: number; lingers: boolean },
  ): void {
    for (const model of [subject.model, this.groupOf(subject, pod)]) {
      if (!model) continue;
      const runsWithAsLittle = ({ pod: other }: TrackedPod): boolean =>
        other !== pod &&
        other.status?.phase === 'Running' &&
        (memoryRequestOf(other, container) ?? Infinity) <= requestBytes &&
        (model === subject.model || this.groupOf(subject, other) === model);
      const history = model.container(container);
      const isLess = requestBytes < (history.oom.requestBytes ?? 0);
      // A finished pod may be weeks old, and would pass for the size just before a shrink.
      if (lingers && !isLess) continue;
      const isTried = isLess && this.hasWitness(subject, history, runsWithAsLittle);
      model.noteMemoryRequest(container, requestBytes, sinceMs, isTried);
    }
  }

  private hasWitness(
    subject: Subject,
    history: ContainerModel,
    test: (tracked: TrackedPod) => boolean,
  ): boolean {
    const last = subject.pods.get(this.witnesses.get(history) ?? '');
    const witness = last && test(last) ? last : [...subject.pods.values()].find(test);
    if (witness) this.witnesses.set(history, witness.pod.metadata.name);
    return witness !== undefined;
  }

  private addKill(subject: Subject, pod: Pod, container: string, kill: OomKill): void {
    const { settings } = subject.model.container(container).rules;
    if (Date.now() - kill.timeMs >= historyWindowMs(settings)) return;
    const floorBytes = (): number | undefined =>
      floorAt(subject.model.container(container).oom, Date.now())?.bytes;
    const floorBefore = floorBytes();
    subject.model.addOom(container, kill);
    this.groupOf(subject, pod)?.addOom(container, kill);
    subject.hasUnsavedHistory = true;
    const { requestBytes, limitBytes, usageBytes } = kill;
    this.parts.log.info(
      { vpa: subject.key, pod: kill.pod, container, requestBytes, limitBytes, usageBytes },
      'Counted an OOM',
    );
    this.parts.quality.observeKill(subject, container, Math.max(requestBytes, usageBytes ?? limitBytes ?? 0));
    // A crash loop repeats what is known already.
    this.parts.onNews(subject, floorBytes() === floorBefore ? 'paced' : 'now');
  }

  groupOf(subject: Subject, pod: Pod): VpaModel | undefined {
    const label = subject.nodeGroups?.label;
    const labels = label ? this.parts.view.nodeOf(pod)?.metadata.labels : undefined;
    return label && labels && Object.hasOwn(labels, label) ? subject.groupModel(labels[label]) : undefined;
  }
}

function pastsOf({ models }: Subject): Pasts {
  const pastOf = ({ name, oom, usage }: ContainerModel) =>
    [
      name,
      { countedUpToMs: oom.lastKill?.timeMs ?? 0, requestBytes: oom.requestBytes, atMs: usage.lastSampleMs },
    ] as const;
  return new Map(models.map((model) => [model, new Map([...model.containers.values()].map(pastOf))]));
}

/** A group that is younger than its pods has not seen their sizes, and would miss its first shrink. */
function addGroupSample(
  { nodeGroups }: Subject,
  group: VpaModel,
  pod: Pod,
  container: string,
  sample: UsageSample,
): void {
  if (nodeGroups && !group.container(container).usage.instances.has(sample.pod)) {
    const sizes: Sizes = nodeGroups.arrivals.get(group) ?? new Map();
    raiseSize(sizes, container, lastingRequestsOf(pod, container));
    nodeGroups.arrivals.set(group, sizes);
  }
  group.addSample(container, sample);
  if (group.container(container).oom.requestBytes !== undefined) return;
  const requestBytes = memoryRequestOf(pod, container);
  if (requestBytes) group.noteMemoryRequest(container, requestBytes, Date.now());
}

function memoryRequestOf(pod: Pod, container: string): number | undefined {
  return amountOf('memory', resourcesIn(pod, container)?.requests?.memory);
}

/** A strategy must not follow the load when each change would evict a pod. */
function mindsResizeTrouble({ model, vpa }: Subject): boolean {
  return model.strategy !== undefined && modeOf(vpa) === 'InPlaceOrRecreate';
}

function noteResizeCost(subject: Subject, container: ContainerModel): void {
  const { resizeTrouble, restartingResources } = subject;
  const nowMs = modelNowMs(subject);
  // The container's is from its checkpoint, or from an earlier look.
  const refusedAtMs = Math.max(resizeTrouble.refusedAtMs, container.resizeRefusedAtMs ?? -Infinity);
  container.resizeRefusedAtMs = isRefusalRemembered(refusedAtMs, nowMs) ? refusedAtMs : undefined;
  const evicts = mindsResizeTrouble(subject) && expectsEvictions({ ...resizeTrouble, refusedAtMs }, nowMs);
  const restarting = evicts ? RESOURCES : restartingResources;
  if (!restarting) return;
  container.restartsOnResize = restarting.length > 0;
  container.restartsForMemoryOnly = container.restartsOnResize && !restarting.includes('cpu');
  const eviction = resizeTrouble.isUnsupported ? 'unsupported' : 'refused';
  container.resizeCost = restartingResources?.includes('cpu') ? 'restart' : evicts ? eviction : undefined;
}

function modelNowMs({ model }: Subject): number {
  return Date.now() * model.settings.timeScale;
}

function untracked(pod: Pod): TrackedPod {
  return {
    pod,
    runningSinceMs: undefined,
    simulatedAtMs: undefined,
    measuredAtMs: undefined,
    earlyStampsMs: undefined,
    isHalfSimulated: false,
    growths: undefined,
  };
}
