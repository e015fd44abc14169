import { namespaceOf } from '@snug/core/api';
import { historyWindowMs, type ContainerModel } from '@snug/core/estimation';
import type { Logger } from '@snug/runtime';
import type { ClusterView } from '../tracking/cluster-view.ts';
import type { Subject } from '../tracking/subject.ts';
import type { Subjects } from '../tracking/subjects.ts';
import type { CheckpointEntry, CheckpointStore } from './checkpoint-store.ts';

export interface CollectorParts {
  view: ClusterView;
  subjects: Subjects;
  checkpoints: CheckpointStore | undefined;
  log: Logger;
  mayWriteIn(namespace: string): boolean;
}

/**
 * Forgets containers that left their workload, and node groups that lost their last pod, a history window ago.
 * A workload that is idle or scaled to zero keeps its history, however old.
 */
function expireHistory(subject: Subject, nowMs: number): void {
  const isStale = ({ usage, oom, rules }: ContainerModel): boolean =>
    nowMs - Math.max(usage.lastSampleMs ?? 0, oom.lastKill?.timeMs ?? 0) >= historyWindowMs(rules.settings);
  for (const pod of subject.rememberedPods.filter((name) => !subject.pods.has(name)))
    for (const model of subject.models) model.forgetPod(pod, nowMs);
  if (!subject.workload || subject.containerNames.length === 0) return;
  for (const { containers } of subject.models) {
    for (const container of containers.values()) {
      if (!subject.containerNames.includes(container.name) && isStale(container))
        containers.delete(container.name);
    }
  }
  const hasFreshUsage = ![...subject.model.containers.values()].every(isStale);
  for (const [value, { containers }] of subject.nodeGroups?.models ?? []) {
    if (hasFreshUsage && [...containers.values()].every(isStale)) subject.nodeGroups?.models.delete(value);
  }
}

/** Deletes a checkpoint that two sweeps in a row find unused, so that one may be restored ahead of its VPA. */
export class Collector {
  /** Weak, or a checkpoint that a sweep deletes would stay in memory until the next. */
  private unusedBefore = new WeakSet<CheckpointEntry>();

  constructor(private readonly parts: CollectorParts) {}

  async sweep(): Promise<void> {
    const { view, subjects, checkpoints, log } = this.parts;
    // In a stale view, anything may look unused.
    if (view.targets.problem) return;
    for (const subject of subjects.values()) expireHistory(subject, Date.now());

    const unused = [...(checkpoints?.cache.values() ?? [])].filter((entry) => this.isUnused(entry));
    const due = unused.filter((entry) => this.unusedBefore.has(entry));
    this.unusedBefore = new WeakSet(unused);
    for (const entry of due) {
      if (!this.isUnused(entry)) continue;
      await checkpoints
        ?.delete(entry, () => this.parts.mayWriteIn(namespaceOf(entry)))
        .catch((err: unknown) => log.warn({ err }, 'Could not delete a checkpoint'));
    }
  }

  private isUnused(entry: CheckpointEntry): boolean {
    if (!this.parts.mayWriteIn(namespaceOf(entry))) return false;
    // Another recommender's VPA counts as existing.
    if (!this.parts.view.targets.vpas.get(entry.vpaKey)) return true;
    const subject = this.parts.subjects.get(entry.vpaKey);
    return (
      subject?.history === 'loaded' &&
      subject.workload !== undefined &&
      !subject.model.containers.has(entry.container)
    );
  }
}
