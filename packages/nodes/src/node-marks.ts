import { NODES_ANNOTATIONS } from '@snug/core/annotations';
import { formatTime, type Node } from '@snug/core/api';
import { CANDIDATE_TAINT, hasTaint, REMOVAL_TAINT } from '@snug/core/node-groups';
import { HOUR_MS } from '@snug/core/units';
import { API, hasStatusCode, type Cache, type KubeClient } from '@snug/kube';
import { describeError } from '@snug/runtime';
import type { Reporter } from './reporter.ts';

/** Until then, a node outside our groups may be in the hands of a process that scales other groups. */
export const ORPHANED_AFTER_MS = HOUR_MS;

export interface Marks {
  /** The one scale-down taint to leave on the node, or null for neither. Absent leaves them as they are. */
  taint?: typeof REMOVAL_TAINT | typeof CANDIDATE_TAINT | null;
  /** Null removes one. */
  annotations?: Record<string, string | null>;
}

const EFFECTS = { [REMOVAL_TAINT]: 'NoSchedule', [CANDIDATE_TAINT]: 'PreferNoSchedule' };
const MOST_CONFLICTS = 3;

/** Writes scale-down's taints and Snug's annotations, and keeps everybody else's. */
export class NodeMarks {
  constructor(
    private readonly kube: KubeClient,
    private readonly nodes: Cache<Node>,
    private readonly reporter: Reporter,
  ) {}

  /** For marks that a later scan puts right. A node that refuses them must not hold up the others. */
  async trySet(name: string, marks: Marks): Promise<void> {
    await this.set(name, marks).catch((error: unknown) =>
      this.reporter.nodeLeftAsIs(name, describeError(error)),
    );
  }

  /** Makes no call when the node is already so, or has gone. */
  async set(name: string, marks: Marks): Promise<void> {
    let node = this.nodes.get(name);
    for (let conflicts = 0; node && differs(node, marks); conflicts++) {
      try {
        this.nodes.absorb(await this.kube.patch<Node>(API.nodes, { name }, patchFor(node, marks)));
        return;
      } catch (error) {
        if (!hasStatusCode(error, 404, 409) || conflicts === MOST_CONFLICTS) throw error;
        node = await this.kube.find<Node>(API.nodes, { name });
      }
    }
  }
}

function differs(node: Node, { taint, annotations = {} }: Marks): boolean {
  const hasWrongTaint = Object.keys(EFFECTS).some((key) => hasTaint(node, key) !== (key === taint));
  return (
    (taint !== undefined && hasWrongTaint) ||
    Object.entries(annotations).some(([key, value]) => (node.metadata.annotations?.[key] ?? null) !== value)
  );
}

function patchFor(node: Node, { taint, annotations }: Marks): object {
  // A patch replaces the whole list of taints, so it must be made from the latest one.
  const metadata = { resourceVersion: node.metadata.resourceVersion, annotations };
  if (taint === undefined) return { metadata };
  const taints = (node.spec?.taints ?? []).filter(({ key }) => !Object.hasOwn(EFFECTS, key));
  if (taint)
    taints.push({ key: taint, value: String(Math.floor(Date.now() / 1000)), effect: EFFECTS[taint] });
  metadata.annotations = { ...annotations, [NODES_ANNOTATIONS.tainted.key]: taint && formatTime(Date.now()) };
  return { metadata, spec: { taints } };
}
