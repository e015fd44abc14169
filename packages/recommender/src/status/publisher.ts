import { mergeConditions, parseTime, type Vpa, type VpaStatus } from '@snug/core/api';
import { SECOND_MS } from '@snug/core/units';
import { writeVpaStatus } from '@snug/kube';
import type { ProcessMetrics } from '../monitoring/process-metrics.ts';
import type { QualityMetrics } from '../monitoring/quality.ts';
import type { RecommenderContext } from '../options.ts';
import type { ClusterView } from '../tracking/cluster-view.ts';
import { refreshContainerNames } from '../tracking/container-names.ts';
import { refreshLineUps } from '../tracking/line-ups.ts';
import type { Subject } from '../tracking/subject.ts';
import type { Meter } from '../usage/meter.ts';
import { CONDITION_TYPES } from './condition.ts';
import { conditionsOf } from './conditions.ts';
import { endStuckHolds } from './group-hold.ts';
import type { Overwrites, Targets } from './overwrites.ts';
import { recommend } from './recommendation.ts';
import { updatesPods, urgencyOf, type PlacedPod, type Urgency } from './urgency.ts';

export interface PublisherParts {
  context: RecommenderContext;
  view: ClusterView;
  meter: Meter;
  metrics: ProcessMetrics;
  quality: QualityMetrics;
  overwrites: Overwrites;
  /** How long pods may go without a sample before the status says so. */
  patienceMs: number;
}

/** Works out the status that a VPA should have, and writes it. */
export class Publisher {
  constructor(private readonly parts: PublisherParts) {}

  urgency(subject: Subject): Urgency {
    const wanted = this.wantedStatus(subject);
    return wanted ? this.compare(subject, wanted) : { kind: 'never', reason: 'Unchanged' };
  }

  /** Writes the status as it should be by now, and tells the updater. Gives the urgency that it had, if a target changed. */
  async publish(subject: Subject, mayWrite?: () => boolean): Promise<Urgency | undefined> {
    const { context, view, metrics } = this.parts;
    const { vpas } = view.targets;
    const before = subject.vpa;
    let wanted: VpaStatus | undefined;
    let urgency: Urgency | undefined;
    let replaced = before.status;
    // After a conflict the cache, and so the subject, holds the latest VPA.
    const decide = (latest: Vpa): VpaStatus | undefined => {
      replaced = latest.status;
      wanted = latest === subject.vpa ? this.wantedStatus(subject) : undefined;
      urgency = wanted && this.compare(subject, wanted);
      return urgency?.kind === 'never' ? undefined : wanted;
    };
    const wrote = await writeVpaStatus({ kube: context.kube, vpas }, before, decide, { mayWrite });
    if (!wrote || !wanted || !urgency) return undefined;

    metrics.statusWrites.inc({ reason: urgency.reason });
    subject.trustsStatus = true;
    subject.losesNodeGroups = wanted.nodeGroups !== undefined && !vpas.get(subject.key)?.status?.nodeGroups;
    subject.losesGeneration = vpas.get(subject.key)?.status?.observedGeneration === undefined;
    const [oldTargets, newTargets] = [targetsOf(before.status), targetsOf(storable(subject, wanted))];
    this.parts.overwrites.noteWrite(subject, targetsOf(replaced), newTargets, Date.now());
    const hasNewTargets = oldTargets !== newTargets;
    // The updater's own watch has told it of a new generation.
    const isNewsToUpdater = hasNewTargets || urgency.reason !== 'Generation';
    if (isNewsToUpdater && newTargets !== '' && updatesPods(subject.vpa))
      void context.bus.queue('drift').add(subject.key);
    if (oldTargets === '' && newTargets !== '')
      metrics.firstRecommendationSeconds.observe(ageSeconds(before));
    if (hasNewTargets) context.log.debug({ vpa: subject.key, targets: newTargets }, 'Recommended');
    return hasNewTargets ? urgency : undefined;
  }

  /** Undefined while it is too early to tell, which saves writing a status that is overturned a moment later. */
  private wantedStatus(subject: Subject): VpaStatus | undefined {
    const { context, view, meter, quality, patienceMs } = this.parts;
    const { vpa } = subject;
    if (subject.history === 'loading' || (!subject.workload && subject.target.kind === 'pending'))
      return undefined;
    const nowMs = Date.now();
    refreshContainerNames(subject, context.gates);
    refreshLineUps(subject, context.gates, (owner) => view.wantsPods(subject.namespace, owner), nowMs);
    subject.followNodeLabel();
    endStuckHolds(subject, view.nodes);
    const { estimates, containerRecommendations, nodeGroups } = recommend(subject, nowMs);
    quality.observeChange(subject, estimates);
    subject.estimates = estimates;

    const isProvided = containerRecommendations.length > 0;
    const isRunning = [...subject.pods.values()].some(({ pod }) => pod.status?.phase === 'Running');
    if (isRunning && !subject.wasPolled && subject.lastSampleMs === undefined && estimates.length === 0)
      return undefined;
    const conditions = conditionsOf(subject, {
      nowMs,
      isProvided,
      sourceProblem: meter.problem,
      localProblem: meter.source.problemIn?.(subject.namespace),
      sourceCheck: meter.source.check,
      patienceMs,
    });
    return {
      observedGeneration: vpa.metadata.generation,
      targetName: vpa.spec.targetRef?.name,
      recommendation: isProvided ? { containerRecommendations } : {},
      // Without the nodes' labels, pods would wait for groups that never come.
      nodeGroups: view.nodes.isReadable || nodeGroups?.groups.length ? nodeGroups : undefined,
      conditions: mergeConditions(vpa.status?.conditions, CONDITION_TYPES, conditions, nowMs),
    };
  }

  private compare(subject: Subject, wanted: VpaStatus): Urgency {
    const status = storable(subject, wanted);
    const targets = (): Targets => ({ found: targetsOf(subject.vpa.status), wanted: targetsOf(status) });
    if (this.parts.overwrites.givesWay(subject, targets, Date.now()))
      return { kind: 'never', reason: 'Overwritten' };
    return urgencyOf(subject.vpa, status, this.placedPods(subject));
  }

  private *placedPods(subject: Subject): Iterable<PlacedPod> {
    for (const { pod } of subject.pods.values()) {
      yield { pod, nodeLabels: subject.nodeGroups && this.parts.view.nodeOf(pod)?.metadata.labels };
    }
  }
}

/** As much of a status as the cluster's CRD keeps. */
function storable({ losesNodeGroups, losesGeneration }: Subject, status: VpaStatus): VpaStatus {
  return {
    ...status,
    ...(losesNodeGroups && { nodeGroups: undefined }),
    ...(losesGeneration && { observedGeneration: undefined }),
  };
}

function targetsOf(status: VpaStatus | undefined): string {
  const ofGroups = status?.nodeGroups?.groups?.flatMap((group) => group.containerRecommendations ?? []) ?? [];
  return [...(status?.recommendation?.containerRecommendations ?? []), ...ofGroups]
    .map(({ containerName, target }) => `${containerName}: ${target?.cpu ?? '-'} ${target?.memory ?? '-'}`)
    .join(', ');
}

function ageSeconds({ metadata }: Vpa): number {
  return Math.max(0, Date.now() - (parseTime(metadata.creationTimestamp) ?? Date.now())) / SECOND_MS;
}
