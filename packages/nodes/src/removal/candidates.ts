import { NODES_ANNOTATIONS } from '@snug/core/annotations';
import { parseTime, type Node } from '@snug/core/api';
import {
  CANDIDATE_TAINT,
  hasTaint,
  REMOVAL_TAINT,
  stayingMembers,
  type NodeGroup,
  type Plan,
} from '@snug/core/node-groups';
import type { Cache } from '@snug/kube';
import { ORPHANED_AFTER_MS, type NodeMarks } from '../node-marks.ts';
import type { Removals } from './removals.ts';

const RESERVED_KEY = NODES_ANNOTATIONS.reservedFor.key;
/** Each is a write to a node, and only a hint to the scheduler. */
const MOST_NEW_SOFT_TAINTS = 10;

/** The nodes that are unneeded and wait for their time, and the marks on nodes that are not being removed. */
export class Candidates {
  private unneeded = new Map<string, { uid?: string; sinceMs: number }>();

  constructor(
    private readonly nodes: Cache<Node>,
    private readonly marks: NodeMarks,
    private readonly removals: Removals,
  ) {}

  /** By name. A new node of the same name has not waited yet. */
  get unneededSinceMs(): ReadonlyMap<string, number> {
    const present = [...this.unneeded].filter(
      ([name, { uid }]) => this.nodes.get(name)?.metadata.uid === uid,
    );
    return new Map(present.map(([name, { sinceMs }]) => [name, sinceMs]));
  }

  note({ verdicts }: Plan): void {
    const before = this.unneededSinceMs;
    const hosts = verdicts.filter(({ reason }) => reason === 'NodeUnneeded').map(({ host }) => host);
    this.unneeded = new Map(
      hosts.map(({ name, node }) => [
        name,
        { uid: node.metadata.uid, sinceMs: before.get(name) ?? Date.now() },
      ]),
    );
  }

  clear(): void {
    this.unneeded.clear();
  }

  /** Takes off what a crash left behind: before a decision, so that such a node's room counts. */
  async clearLeftovers(groups: NodeGroup[]): Promise<void> {
    const members = new Set(groups.flatMap(stayingMembers).map(({ nodeName }) => nodeName));
    const leftovers = [...this.nodes.values()].filter((node) =>
      members.has(node.metadata.name)
        ? hasTaint(node, REMOVAL_TAINT)
        : Date.now() - (parseTime(node.metadata.annotations?.[NODES_ANNOTATIONS.tainted.key]) ?? Infinity) >
          ORPHANED_AFTER_MS,
    );
    for (const node of leftovers)
      if (!this.removals.holds(node)) await this.marks.trySet(node.metadata.name, { taint: null });
  }

  /** Brings every member's marks in line with the plan. */
  async mark({ reservations }: Plan, groups: NodeGroup[]): Promise<void> {
    let newTaints = 0;
    for (const { nodeName } of groups.flatMap(stayingMembers)) {
      const node = this.nodes.get(nodeName);
      if (!node || this.removals.holds(node)) continue;
      const isCandidate =
        this.unneeded.has(nodeName) &&
        (hasTaint(node, CANDIDATE_TAINT) || newTaints++ < MOST_NEW_SOFT_TAINTS);
      const annotations = { [RESERVED_KEY]: reservations.get(nodeName) ?? null };
      await this.marks.trySet(nodeName, { taint: isCandidate ? CANDIDATE_TAINT : null, annotations });
    }
  }

  /** Takes off the soft taints that this process put on, and no others. */
  async unmark(): Promise<void> {
    for (const name of this.unneededSinceMs.keys()) {
      const node = this.nodes.get(name);
      if (node && !this.removals.holds(node)) await this.marks.trySet(name, { taint: null });
    }
  }
}
