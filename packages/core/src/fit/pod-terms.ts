import { namespaceOf, selects } from '../api/index.ts';
import type { LabelSelector, Pod, PodAffinityTerm, Requirement, StringMap } from '../api/index.ts';

/** An inter-pod term, completed from the pod that carries it. */
export interface PodTerm {
  topologyKey: string;
  selector: LabelSelector | undefined;
  namespaces: string[];
  namespaceSelector?: LabelSelector;
}

export function termOf(carrier: Pod, term: PodAffinityTerm): PodTerm {
  const { topologyKey, labelSelector, namespaces = [], namespaceSelector } = term;
  const byOwnLabels = (keys: string[] | undefined, operator: string): Requirement[] =>
    (keys ?? []).flatMap((key) => {
      const value = carrier.metadata.labels?.[key];
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  return {
    topologyKey,
    selector: labelSelector && {
      matchLabels: labelSelector.matchLabels,
      matchExpressions: [
        ...(labelSelector.matchExpressions ?? []),
        ...byOwnLabels(term.matchLabelKeys, 'In'),
        ...byOwnLabels(term.mismatchLabelKeys, 'NotIn'),
      ],
    },
    namespaces: namespaces.length > 0 || namespaceSelector ? namespaces : [namespaceOf(carrier)],
    namespaceSelector,
  };
}

export function requiredTerms(pod: Pod, kind: 'podAffinity' | 'podAntiAffinity'): PodTerm[] {
  const terms = pod.spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution;
  return terms?.map((term) => termOf(pod, term)) ?? [];
}

export type NamespaceLabels = ReadonlyMap<string, StringMap>;

export function coversNamespace(term: PodTerm, namespace: string, labels: NamespaceLabels): boolean {
  return term.namespaces.includes(namespace) || selects(term.namespaceSelector, labels.get(namespace));
}

export function termSelects(term: PodTerm, pod: Pod, labels: NamespaceLabels): boolean {
  return coversNamespace(term, namespaceOf(pod), labels) && selects(term.selector, pod.metadata.labels);
}

/** The labels of which a selected pod must carry one value, which is what an index can look up. */
export function demandedLabels(selector: LabelSelector | undefined): { key: string; values: string[] }[] {
  return [
    ...Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({ key, values: [value] })),
    ...(selector?.matchExpressions ?? [])
      .filter(({ operator }) => operator === 'In')
      .map(({ key, values }) => ({ key, values: [...new Set(values)] })),
  ];
}
