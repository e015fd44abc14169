import { namespaceOf } from '@snug/core/api';
import { API, type KubeClient } from '@snug/kube';
import { REGISTRATION_NAME, runCanary, type CanaryFault } from '@snug/kube/canary';
import { someOf } from '@snug/runtime/terminal';
import { isLive, LEASE_NAMES } from '../leases.ts';
import { describePermission, type Permission } from '../permissions.ts';
import { note, notChecked, ok, problem, type Finding } from './finding.ts';
import { isAllowed } from './permissions.ts';
import { onlyRecommends, type Check, type Survey } from './survey.ts';

const MOST_NAMESPACES = 50;
const LEFT_BEHIND = problem(
  'Admission is not installed, but the API server still calls it for every new pod.',
  `Run \`kubectl delete mutatingwebhookconfiguration ${REGISTRATION_NAME}\`.`,
);

export const checkWebhook: Check = async (survey) => {
  const vpas = await survey.vpas();
  if (!vpas) return [note('It cannot be tested without the CRDs.', 'Run `snug install`.')];
  const namespaces = [...new Set(vpas.map(namespaceOf))].slice(0, MOST_NAMESPACES);
  if (namespaces.length === 0) namespaces.push(survey.kube.defaultNamespace);

  const lacking = await Promise.all(namespaces.map((namespace) => rightsLacking(survey.kube, namespace)));
  const allowed = namespaces.filter((_, index) => lacking[index]?.length === 0);
  const findings = allowed.length > 0 ? await judgeCanaries(survey, allowed) : [];
  if (allowed.length === namespaces.length) return findings;
  return [...findings, notChecked(`this kubeconfig may not ${someOf([...new Set(lacking.flat())])}`)];
};

async function judgeCanaries(survey: Survey, namespaces: string[]): Promise<Finding[]> {
  const failures = new Map<CanaryFault, { message: string; namespaces: string[] }>();
  const results = await Promise.all(namespaces.map((namespace) => runCanary(survey.kube, { namespace })));
  for (const [index, result] of results.entries()) {
    if (result.ok) continue;
    const failure = failures.get(result.fault) ?? { message: result.message, namespaces: [] };
    failure.namespaces.push(namespaces[index] ?? '');
    failures.set(result.fault, failure);
  }
  if (await onlyRecommends(survey)) {
    if (failures.has('unregistered')) return [ok('None is installed, and no VPA needs one.')];
    if (failures.has('unreached')) return [LEFT_BEHIND];
  }
  if (failures.size > 0) return [...failures.values()].map(toFinding);
  return [(await judgeHeartbeat(survey)) ?? ok(`The API server reaches it, for ${someOf(namespaces)}.`)];
}

/** A canary that this user may not send says nothing about the webhook. */
async function rightsLacking(kube: KubeClient, namespace: string): Promise<string[]> {
  const registrations = { group: 'admissionregistration.k8s.io', resource: API.mutatingWebhooks.plural };
  const wanted: Permission[] = [
    { verb: 'get', ...registrations, name: REGISTRATION_NAME },
    { verb: 'create', group: 'autoscaling.k8s.io', resource: API.vpas.plural, namespace },
  ];
  const allowed = await Promise.all(wanted.map((permission) => isAllowed(kube, permission)));
  return wanted.filter((_, index) => !allowed[index]).map(describePermission);
}

/** A canary's message ends with its cure. */
function toFinding({ message, namespaces }: { message: string; namespaces: string[] }): Finding {
  const cureAt = message.lastIndexOf('. ');
  const effect = `In ${someOf(namespaces)}, new pods are not sized and none is evicted.`;
  return problem(`${message.slice(0, cureAt)}. ${effect}`, message.slice(cureAt + 2));
}

async function judgeHeartbeat({ leaseOf, ownNamespace, nowMs }: Survey): Promise<Finding | undefined> {
  if (isLive(await leaseOf('admission'), nowMs)) return undefined;
  return note(
    `The API server reaches it, but nobody renews the Lease ${await ownNamespace()}/${LEASE_NAMES.admission}, which upstream's updater waits for.`,
    'Give admission, the updater and this command the same NAMESPACE.',
  );
}
