import type { Node } from '@snug/core/api';
import type { NodeGroup } from '@snug/core/node-groups';

export interface Survey {
  groups: NodeGroup[];
  /** Groups or templates that had to be left out, each with the cause. */
  problems: string[];
}

/** Whatever makes and destroys machines. Sizes are absolute, so a repeated call does no further harm. */
export interface Provider {
  /** Reads the groups afresh, and sorts the cluster's nodes into them. It changes nothing. */
  survey(nodes: readonly Node[]): Promise<Survey>;
  grow(group: NodeGroup, toSize: number): Promise<void>;
  /** Removes this drained node and no other, and lowers the group's size by one. */
  remove(group: NodeGroup, node: Node): Promise<void>;
  /** Undoes what is left of a `remove` that never took effect. */
  forgetRemoval?(node: Node): Promise<void>;
  /** Takes back the machines without a node that have failed or were made before `lateBeforeMs`, if it can name them. */
  cancelMissing?(group: NodeGroup, nodes: readonly Node[], lateBeforeMs: number): Promise<void>;
}

/** Nothing was changed, and a later try may well work. It is no reason to back off. */
export class ProviderBusy extends Error {}

export function expectSize(group: NodeGroup, actualSize: number): void {
  if (actualSize !== group.targetSize) {
    throw new ProviderBusy(
      `Group ${group.id} has just been resized from ${group.targetSize} to ${actualSize}`,
    );
  }
}
