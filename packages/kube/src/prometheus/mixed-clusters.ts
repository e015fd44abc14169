import type { StringMap } from '@snug/core/api';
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
const PICKS_CLUSTER = new RegExp(`(?:^|,)(?:${CLUSTER_LABELS.join('|')})=`);

/** Those labels of a series. None where the user's filter picks by one: several values are then meant. */
export function clusterLabelsOf(labels: StringMap, filter = ''): StringMap | undefined {
  const names = CLUSTER_LABELS.filter((name) => labels[name]);
  if (names.length === 0 || PICKS_CLUSTER.test(filter)) return undefined;
  return Object.fromEntries(names.map((name) => [name, labels[name] ?? '']));
}

/** Why these cannot be one workload's past. The cluster that it advises is that of a present pod, if only one has it. */
export function mixIn(
  histories: readonly ContainerUsageHistory[],
  isPresent: (pod: string) => boolean = () => false,
): string | undefined {
  for (const label of CLUSTER_LABELS) {
    const valuesIn = (some: readonly ContainerUsageHistory[]): string[] => {
      const values = some.flatMap(({ clusters = [] }) => clusters.flatMap((each) => each[label] ?? []));
      return [...new Set(values)].toSorted().map((value) => JSON.stringify(value));
    };
    const [one, other] = valuesIn(histories);
    if (!one || !other) continue;
    const present = histories.filter(({ pod }) => isPresent(pod)).map((each) => valuesIn([each]));
    const own = present.find((values) => values.length === 1)?.[0] ?? one;
    return `The history mixes clusters, such as ${one} and ${other}: pick one, as with --prometheus-label-filter ${label}=${own}`;
  }
  return undefined;
}
