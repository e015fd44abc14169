import { keyOf } from '../api/index.ts';
import {
  describeRefusal,
  FitCheck,
  pinnedNodeName,
  refusalOnNewNode,
  type FitSnapshot,
} from '../fit/index.ts';
import type { Batch } from './demand.ts';
import type { GroupState } from './situation.ts';

const MOST_GROUPS_DESCRIBED = 5;

/** Names, for each group, the filter that fails on a fresh node, or else the limit that stops the group. */
export function explainUnplaced(
  snapshot: FitSnapshot,
  { sample }: Batch,
  groups: readonly GroupState[],
  limits: ReadonlyMap<string, string>,
): string {
  return snapshot.without(keyOf(sample), () => {
    const { doubt } = new FitCheck(snapshot, sample);
    if (doubt) return `Snug cannot tell where it fits: ${doubt}`;
    const pinned = pinnedNodeName(sample.spec);
    if (pinned) return `it can only run on node ${pinned}`;
    const findings = groups.map(({ id, template }) => {
      const refusal = template && refusalOnNewNode(snapshot, sample, template);
      const obstacle = refusal ? describeRefusal(refusal) : limits.get(id);
      // The groups that the pod could be meant for come first.
      const distance = refusal ? 1 + Number(['NodeSelector', 'NodeAffinity'].includes(refusal.filter)) : 0;
      return {
        distance,
        text: `group ${id}: ${obstacle ?? 'it is looked at again once the new nodes are here'}`,
      };
    });
    const texts = findings.sort((a, b) => a.distance - b.distance).map(({ text }) => text);
    const unnamed = texts.splice(MOST_GROUPS_DESCRIBED).length;
    return [...texts, ...(unnamed ? [`and ${unnamed} more`] : [])].join('; ') || 'there is no node group';
  });
}
