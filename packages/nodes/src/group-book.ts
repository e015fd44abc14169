import type { Pod } from '@snug/core/api';
import { GroupHistory, stayingMembers, templateOf } from '@snug/core/node-groups';
import type { GroupState, NodeGroup, ScalingSettings } from '@snug/core/node-groups';
import { HOUR_MS } from '@snug/core/units';
import type { ClusterView } from './cluster-view.ts';

// A group is also missing from a survey while its settings are broken.
const REMEMBERED_MS = HOUR_MS;

export interface GroupReview {
  groups: GroupState[];
  /** Groups whose missing or unready nodes have just been given up. */
  losses: { group: NodeGroup; cause: string }[];
  /** The IDs of groups that have been gone so long that their history has just been dropped. */
  forgotten: string[];
}

/** Adds to the provider's groups what this process has seen of them. */
export class GroupBook {
  private readonly histories = new Map<string, GroupHistory>();
  private readonly surveyedAtMs = new Map<string, number>();

  constructor(
    private readonly view: ClusterView,
    private readonly settings: ScalingSettings,
  ) {}

  historyOf(groupId: string): GroupHistory {
    const history = this.histories.get(groupId) ?? new GroupHistory(this.settings);
    this.histories.set(groupId, history);
    return history;
  }

  /** `unsettled` are the groups of which a removal was asked, with no answer yet. */
  review(surveyed: NodeGroup[], unsettled: ReadonlySet<string>, nowMs = Date.now()): GroupReview {
    const { settings, view } = this;
    const sources = {
      snapshot: view.feed.snapshot,
      daemonSets: view.daemonSets,
      settings,
      nowMs,
      successorOf: (pod: Pod): Pod => view.settledSuccessorOf(pod),
      isSizedByNode: (pod: Pod): boolean => view.isSizedByNode(pod),
    };
    const clusterHold = [...this.histories.values()]
      .map((history) => history.removalHold(nowMs))
      .find(Boolean);
    const losses: GroupReview['losses'] = [];
    const groups = surveyed.map((group) => {
      const history = this.historyOf(group.id);
      this.surveyedAtMs.set(group.id, nowMs);
      history.noteDescription(group.description);
      const found = templateOf(group, history.lastTemplate, sources);
      if (found?.isFromLiveNode) history.lastTemplate = found.template;
      const { awaited, lost } = history.review(group, nowMs);
      const hosts = stayingMembers(group).flatMap(
        ({ nodeName }) => sources.snapshot.hosts.get(nodeName) ?? [],
      );
      const unstarted = history.reviewStarts(group, hosts, found?.template.node, nowMs);
      for (const cause of [lost, unstarted]) if (cause) losses.push({ group, cause });
      const doubt = unsettled.has(group.id) ? 'a removal awaits its confirmation' : undefined;
      const delay = settings.delaysAreLocal ? history.removalHold(nowMs) : clusterHold;
      return {
        ...group,
        template: found?.template,
        awaited,
        growthHold: doubt ?? history.growthHold(nowMs),
        drainHold: history.drainHold(nowMs),
        removalHold: doubt ?? surplusOf(group) ?? delay,
      };
    });
    return { groups, losses, forgotten: this.forgetAbsent(nowMs) };
  }

  private forgetAbsent(nowMs: number): string[] {
    const absent = [...this.surveyedAtMs]
      .filter(([id, atMs]) => nowMs - atMs > REMEMBERED_MS && !this.historyOf(id).removalHold(nowMs))
      .map(([id]) => id);
    for (const id of absent) {
      this.histories.delete(id);
      this.surveyedAtMs.delete(id);
    }
    return absent;
  }
}

/** Some node is on its way out by another hand, and lowering the size further could take an undrained one. */
export function surplusOf(group: NodeGroup): string | undefined {
  const nodes = stayingMembers(group).length;
  return nodes > group.targetSize
    ? `its group has ${nodes} nodes, but a size of ${group.targetSize}`
    : undefined;
}
