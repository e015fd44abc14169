import { RECOMMENDER_ANNOTATIONS } from '@snug/core/annotations';
import type { Vpa } from '@snug/core/api';
import { misspellsAnnotation } from '@snug/core/holds';

export interface NodeLabelChoice {
  /** What to group the pods by. */
  label: string | undefined;
  /** The label that the VPA names, if no node has it. */
  unknown?: string;
}

/** A misspelt key, or a label that no node has, may be a slip, and does not displace the groups of the `former` label. */
export function chooseNodeLabel(
  vpa: Vpa,
  former: string | undefined,
  isNodeLabel: (label: string) => boolean,
): NodeLabelChoice {
  // Only a DaemonSet's pod has its node by the time that it is created and sized.
  if (vpa.spec.targetRef?.kind !== 'DaemonSet') return { label: undefined };
  const { key } = RECOMMENDER_ANNOTATIONS.sizeByNodeLabel;
  const named = vpa.metadata.annotations?.[key]?.trim();
  if (!named) return { label: misspellsAnnotation(vpa, key) ? former : undefined };
  return isNodeLabel(named) ? { label: named } : { label: former || named, unknown: named };
}
