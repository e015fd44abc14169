import { readManifests } from './manifests.ts';
import type { Role } from './processes.ts';

interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

/** In the shape that an access review takes. */
export interface Permission {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  name?: string;
  namespace?: string;
}

/** Everything that a file of `deploy/rbac` grants a process that runs in `namespace`. */
export function permissionsOf(file: Role | 'sharding', namespace: string): Permission[] {
  return readManifests<{ kind: string; rules?: PolicyRule[] }>(`rbac/${file}.yaml`).flatMap(
    ({ kind, rules = [] }) => rules.flatMap((rule) => expand(rule, kind === 'Role' ? namespace : undefined)),
  );
}

function expand(rule: PolicyRule, namespace: string | undefined): Permission[] {
  const permissions: Permission[] = [];
  for (const group of rule.apiGroups) {
    for (const [resource = '', subresource] of rule.resources.map((path) => path.split('/'))) {
      for (const name of rule.resourceNames ?? [undefined]) {
        permissions.push(
          ...rule.verbs.map((verb) => ({ verb, group, resource, subresource, name, namespace })),
        );
      }
    }
  }
  return permissions;
}

/** As kubectl names it: `patch verticalpodautoscalers.autoscaling.k8s.io/status`. */
export function describePermission({ verb, group, resource, subresource, name }: Permission): string {
  return `${verb} ${resource}${group && `.${group}`}${subresource ? `/${subresource}` : ''}${name ? ` ${name}` : ''}`;
}
