import type { StringMap } from './meta.ts';
import type { ContainerRecommendation, Vpa } from './vpa.ts';

/** Every group adds to the size of the status and of the checkpoints. */
export const MOST_NODE_GROUPS = 20;

/** The node's group, if it has no figures yet and is to get some. */
export function awaitedGroupOf({ status }: Vpa, nodeLabels: StringMap | undefined): string | undefined {
  const { label = '', groups = [] } = status?.nodeGroups ?? {};
  const value = nodeLabels && Object.hasOwn(nodeLabels, label) ? nodeLabels[label] : undefined;
  return groups.length >= MOST_NODE_GROUPS || groups.some((group) => group.value === value)
    ? undefined
    : value;
}

/**
 * The VPA as it applies on one node: its node group's figures stand in for the overall ones, where it has any.
 * The same object when the VPA is not sized by node group.
 */
export function onNode(vpa: Vpa, nodeLabels: StringMap | undefined): Vpa {
  const { nodeGroups, recommendation } = vpa.status ?? {};
  const group = nodeGroups?.groups?.find(({ value }) => value === nodeLabels?.[nodeGroups.label]);
  if (!group) return vpa;
  const containerRecommendations = recommendation?.containerRecommendations?.map((overall) => {
    const own = group.containerRecommendations?.find(
      ({ containerName }) => containerName === overall.containerName,
    );
    return overlaid(overall, own);
  });
  return { ...vpa, status: { ...vpa.status, recommendation: { containerRecommendations } } };
}

/** Resource by resource, the figures of `over` where it has them and those of `under` elsewhere. */
export function overlaid(
  under: ContainerRecommendation,
  over?: ContainerRecommendation,
): ContainerRecommendation {
  return {
    containerName: under.containerName,
    target: { ...under.target, ...over?.target },
    lowerBound: { ...under.lowerBound, ...over?.lowerBound },
    upperBound: { ...under.upperBound, ...over?.upperBound },
    uncappedTarget: { ...under.uncappedTarget, ...over?.uncappedTarget },
  };
}
