import { misspellsStrategy, STRATEGIES } from '@snug/core/adaptive';
import { RECOMMENDER_ANNOTATIONS } from '@snug/core/annotations';
import { areFloors, parseCheckpoint, restoreCheckpoint, saveCheckpoint } from '@snug/core/estimation';
import type { CheckpointContent, MemoryFloor, StoredHistory, VpaModel } from '@snug/core/estimation';
import { SECOND_MS } from '@snug/core/units';
import type { Subject } from '../tracking/subject.ts';
import { lasting } from './interruption.ts';
import { HOLD_KEY, holdAnnotation, withStoredHold } from './stored-hold.ts';

const GROUPS_KEY = RECOMMENDER_ANNOTATIONS.nodeGroupHistory.key;
const STATE_KEY = RECOMMENDER_ANNOTATIONS.checkpointState.key;
// An object's annotations may hold 256 KiB in all.
const MOST_GROUP_BYTES = 200_000;

type GroupHistory = [value: string, content: CheckpointContent];

interface GroupHistories {
  version: 1;
  label: string;
  groups: GroupHistory[];
  /** The OOM floors from before the label, for groups that are yet to come. */
  inherited?: readonly MemoryFloor[];
}

export function contentOf(subject: Subject, container: string, nowMs: number): CheckpointContent {
  const { model, nodeGroups } = subject;
  const floorShare = model.floorShare(subject.containerNames);
  const { metadata, status } = saveCheckpoint(model, container, nowMs, floorShare);
  const hold = holdAnnotation(lasting(subject.interruption, nowMs), container);
  const annotations = { ...metadata.annotations, ...hold };
  if (!nodeGroups) return { metadata: { annotations }, status };

  const groups = [...nodeGroups.models]
    .filter(([, group]) => group.containers.get(container)?.hasEvidence)
    .map(([value, group]): GroupHistory => [value, saveCheckpoint(group, container, nowMs, floorShare)]);
  const stored: GroupHistories = { version: 1, label: nodeGroups.label, groups: fitted(groups) };
  const inherited = nodeGroups.inherited.get(container)?.filter(({ untilMs }) => untilMs > nowMs);
  if (inherited?.length) stored.inherited = inherited;
  return { metadata: { annotations: { ...annotations, [GROUPS_KEY]: JSON.stringify(stored) } }, status };
}

/** Where room is short, groups give up what they can learn again in a day, and keep their histograms and floors. */
function fitted(groups: GroupHistory[]): GroupHistory[] {
  const sizeOf = (group: GroupHistory): number => JSON.stringify(group).length;
  let excess = groups.reduce((sum, group) => sum + sizeOf(group), -MOST_GROUP_BYTES);
  return groups.map((group) => {
    if (excess <= 0) return group;
    const [value, { metadata, status }] = group;
    const state = {
      ...JSON.parse(metadata.annotations?.[STATE_KEY] ?? '{}'),
      strategy: undefined,
      openIntervals: [],
    };
    const lean: GroupHistory = [
      value,
      { metadata: { annotations: { [STATE_KEY]: JSON.stringify(state) } }, status },
    ];
    excess -= sizeOf(group) - sizeOf(lean);
    return lean;
  });
}

/** Takes in what a checkpoint knows and the subject does not. Throws for one that cannot be used. */
export function adopt(subject: Subject, container: string, content: CheckpointContent, nowMs: number): void {
  const stored = parseCheckpoint(content);
  const { model, vpa } = subject;
  const targetName = stored.state?.targetName ?? model.targetName;
  if (targetName !== model.targetName) {
    // The history is another workload's. It is kept only for as long as the new target may be a slip.
    if (subject.targetExists) {
      // So is the status, if the VPA was redirected while no recommender ran.
      if ((vpa.status?.observedGeneration ?? Infinity) < (vpa.metadata.generation ?? 0))
        subject.disownStatus();
      return;
    }
    model.targetName = targetName;
  }
  // Upstream's checkpoints do not say whose they are, and those of a VPA that was just redirected are the old target's.
  if (!stored.state && !subject.trustsStatus) return;
  // Only the checkpoint can tell which strategy a slip has displaced.
  const former = STRATEGIES.find(({ name }) => name === stored.state?.strategy?.name);
  if (former && misspellsStrategy(vpa)) subject.configure(vpa, former);
  adoptInto(model, container, stored, nowMs);
  subject.interruption = withStoredHold(subject, container, content, nowMs);
  // An idle workload has no next sample to bring an older backup up to date.
  if (model.container(container).usage.sampleCount > stored.sampleCount + 1) subject.hasUnsavedHistory = true;

  const groups = JSON.parse(content.metadata.annotations?.[GROUPS_KEY] ?? 'null') as GroupHistories | null;
  // A VPA that was made anew has no status to tell of the label before a slip.
  if (groups?.version === 1 && !subject.nodeGroups?.models.size) subject.followNodeLabel(vpa, groups.label);
  if (groups?.version !== 1 || groups.label !== subject.nodeGroups?.label)
    return subject.shareFloors(container);
  for (const [value, own] of groups.groups) {
    const group = subject.groupModel(value);
    if (group) adoptInto(group, container, parseCheckpoint(own), nowMs);
  }
  if (areFloors(groups.inherited)) subject.shareFloors(container, groups.inherited);
}

function adoptInto(model: VpaModel, name: string, stored: StoredHistory, nowMs: number): void {
  const { usage, hasEvidence, oom } = model.container(name);
  const ownFirstMs = Math.floor((usage.firstSampleMs ?? Number.POSITIVE_INFINITY) / SECOND_MS) * SECOND_MS;
  // A backup that is restored late reaches further back, and is added.
  const isEarlier = stored.firstSampleMs !== undefined && stored.firstSampleMs < ownFirstMs;
  // The last write of the recommender before this one is the same history, further on, and replaces it.
  const hasLaterKill = (stored.state?.oom.lastKill?.timeMs ?? 0) > (oom.lastKill?.timeMs ?? 0);
  const isFurtherOn =
    stored.firstSampleMs === ownFirstMs && (hasLaterKill || stored.sampleCount > usage.sampleCount + 1);
  if (isFurtherOn) {
    model.containers.delete(name);
    // A kill that only this process has seen keeps its floor.
    model.container(name).oom = {
      floors: oom.floors,
      ...(oom.lastKill && !hasLaterKill && { lastKill: oom.lastKill }),
    };
  }
  if (!hasEvidence || isEarlier || isFurtherOn) restoreCheckpoint(model, name, stored, nowMs);
}

export function isOwnAnnotation(key: string): boolean {
  return [GROUPS_KEY, STATE_KEY, HOLD_KEY].includes(key);
}
