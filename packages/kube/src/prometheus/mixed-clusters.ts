import type { ContainerUsageHistory } from './usage-history.ts';

/** What the usual stores and agents call the label that tells clusters apart. */
export const CLUSTER_LABELS = [
  'cluster',
  'cluster_name',
  'cluster_id',
  'k8s_cluster',
  'k8s_cluster_name',
  'kubernetes_cluster',
];

/** As a matcher. A label that the user's filter names is left out: several values of it are meant. */
export function clusterOf(labels: Record<string, string>, filter = ''): string | undefined {
  const label = CLUSTER_LABELS.find((name) => labels[name]);
  const isChosen = CLUSTER_LABELS.some((name) => new RegExp(`(?:^|,)${name}=`).test(filter));
  return label && !isChosen ? `${label}=${JSON.stringify(labels[label])}` : undefined;
}

/** Why these cannot be one workload's past. The cluster that it advises is that of a present pod, if only one has it. */
export function mixIn(
  histories: readonly ContainerUsageHistory[],
  isPresent: (pod: string) => boolean = () => false,
): string | undefined {
  const all = [...new Set(histories.flatMap(({ clusters = [] }) => clusters))].toSorted();
  const [one, other] = all;
  if (!one || !other) return undefined;
  const own = histories.find(({ pod, clusters }) => clusters?.length === 1 && isPresent(pod))?.clusters?.[0];
  const valueOf = (matcher: string): string => matcher.slice(matcher.indexOf('=') + 1);
  return `The history mixes clusters, such as ${valueOf(one)} and ${valueOf(other)}: pick one, as with --prometheus-label-filter ${own ?? one}`;
}
