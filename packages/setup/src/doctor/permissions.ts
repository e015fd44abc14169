import type { KubeClient } from '@snug/kube';
import { forEachAtOnce } from '@snug/runtime';
import { someOf } from '@snug/runtime/terminal';
import { describePermission, permissionsOf, type Permission } from '../permissions.ts';
import { isSwitchedOn, type InstalledProcess, type Role } from '../processes.ts';
import { orElse, problem, type Finding } from './finding.ts';
import type { Check } from './survey.ts';

const REVIEWS_AT_ONCE = 20;
const CORE_ROLES = ['recommender', 'updater', 'admission'] as const;

interface Subject {
  /** Of `deploy/rbac`. */
  role: Role | 'sharding';
  namespace: string;
  /** Absent for whoever runs this command. */
  serviceAccount?: string;
}

export const checkPermissions: Check = async ({ kube, processes, ownNamespace }) => {
  const inCluster = (await processes()).filter(
    (process): process is InstalledProcess & Subject => process.maker === 'Snug' && process.role !== 'redis',
  );
  const namespace = await ownNamespace();
  const sharded = inCluster.filter((process) => isSwitchedOn(process, 'sharding'));
  const subjects: Subject[] =
    inCluster.length > 0
      ? [...inCluster, ...sharded.map((process) => ({ ...process, role: 'sharding' as const }))]
      : CORE_ROLES.map((role) => ({ role, namespace }));
  const findings = await Promise.all(subjects.map((subject) => judge(kube, subject)));
  const who = inCluster.length > 0 ? "Each process's service account has" : 'This kubeconfig has';
  return orElse(findings.flat(), `${who} the rights that Snug needs.`);
};

async function judge(kube: KubeClient, subject: Subject): Promise<Finding[]> {
  const { role, namespace, serviceAccount } = subject;
  const wanted = permissionsOf(role, namespace);
  const allowed = new Set<Permission>();
  await forEachAtOnce(wanted, REVIEWS_AT_ONCE, async (permission) => {
    if (await isAllowed(kube, permission, subject)) allowed.add(permission);
  });
  const refused = wanted.filter((permission) => !allowed.has(permission)).map(describePermission);
  if (refused.length === 0) return [];
  const who = serviceAccount ? `the service account ${namespace}/${serviceAccount}` : 'this kubeconfig';
  return [
    problem(
      `\`snug ${role === 'sharding' ? 'recommender --sharding' : role}\` needs rights that ${who} lacks: ${someOf(refused, 6)}.`,
      `Apply deploy/rbac/${role}.yaml, and see that its roles are bound to ${who}.`,
    ),
  ];
}

/** Without a subject, for whoever runs this command. */
export async function isAllowed(
  kube: KubeClient,
  resourceAttributes: Permission,
  { namespace, serviceAccount }: Partial<Subject> = {},
): Promise<boolean> {
  const who = serviceAccount && {
    user: `system:serviceaccount:${namespace}:${serviceAccount}`,
    groups: ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${namespace}`],
  };
  const path = `/apis/authorization.k8s.io/v1/${who ? '' : 'self'}subjectaccessreviews`;
  const body = { spec: { resourceAttributes, ...who } };
  return (await kube.request<{ status: { allowed: boolean } }>('POST', path, { body })).status.allowed;
}
