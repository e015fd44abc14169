import type { PodSpec } from '../api/index.ts';
import type { ResourceQuota, ScopeRequirement } from './context.ts';

export function isInScope({ spec: quota }: ResourceQuota, spec: PodSpec, isBestEffort: boolean): boolean {
  const named = quota?.scopes?.map((scopeName) => ({ scopeName, operator: 'Exists' })) ?? [];
  const scopes = [...named, ...(quota?.scopeSelector?.matchExpressions ?? [])];
  return scopes.every((scope) => meetsScope(scope, spec, isBestEffort));
}

function meetsScope(scope: ScopeRequirement, spec: PodSpec, isBestEffort: boolean): boolean {
  switch (scope.scopeName) {
    case 'Terminating':
      return spec.activeDeadlineSeconds !== undefined;
    case 'NotTerminating':
      return spec.activeDeadlineSeconds === undefined;
    case 'BestEffort':
      return isBestEffort;
    case 'NotBestEffort':
      return !isBestEffort;
    case 'PriorityClass':
      return meetsPriorityScope(scope, spec.priorityClassName);
    case 'CrossNamespacePodAffinity':
      return hasCrossNamespaceAffinity(spec);
    default:
      // Scopes of other kinds of object, such as VolumeAttributesClass.
      return false;
  }
}

function meetsPriorityScope({ operator, values = [] }: ScopeRequirement, className = ''): boolean {
  if (operator === 'In') return values.includes(className);
  if (operator === 'NotIn') return !values.includes(className);
  return (operator === 'Exists') === (className !== '');
}

interface Term {
  namespaces?: string[];
  namespaceSelector?: object;
}

interface Terms {
  requiredDuringSchedulingIgnoredDuringExecution?: Term[];
  preferredDuringSchedulingIgnoredDuringExecution?: { podAffinityTerm: Term }[];
}

function hasCrossNamespaceAffinity({ affinity }: PodSpec): boolean {
  const termsOf = (terms: Terms | undefined): Term[] => [
    ...(terms?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(terms?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((term) => term.podAffinityTerm),
  ];
  return [...termsOf(affinity?.podAffinity), ...termsOf(affinity?.podAntiAffinity)].some(
    (term) => Boolean(term.namespaces?.length) || term.namespaceSelector !== undefined,
  );
}
