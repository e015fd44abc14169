import { namespaceOf } from '@snug/core/api';
import { API, isLive, LEASE_NAMES } from '@snug/kube';
import { REGISTRATION_NAME, runAdmittedCanary, type CanaryFault } from '@snug/kube/canary';
import { someOf } from '@snug/runtime/terminal';
import { describePermission, type Permission } from '../permissions.ts';
import { note, notChecked, ok, problem, type Finding } from './finding.ts';
import { isAllowed } from './permissions.ts';
import { onlyRecommends, type Check, type Survey } from './survey.ts';

const MOST_NAMESPACES = 50;
const READ_REGISTRATION: Permission = {
  verb: 'get',
  group: 'admissionregistration.k8s.io',
  resource: API.mutatingWebhooks.plural,
  name: REGISTRATION_NAME,
};
const CREATE_VPAS: Permission = { verb: 'create', group: 'autoscaling.k8s.io', resource: API.vpas.plural };
const LEFT_BEHIND = problem(
  'Admission is not installed, but the API server still calls it for every new pod.',
  `Run \`kubectl delete mutatingwebhookconfiguration ${REGISTRATION_NAME}\`.`,
);

export const checkWebhook: Check = async (survey) => {
  const vpas = await survey.vpas();
  if (!vpas) return [note('It cannot be tested without the CRDs.', 'Run `snug install`.')];
  const namespaces = [...new Set(vpas.map(namespaceOf))].slice(0, MOST_NAMESPACES);
  if (namespaces.length === 0) namespaces.push(survey.kube.defaultNamespace);

  // A canary that this user may not send says nothing about the webhook.
  const creations = namespaces.map((namespace) => ({ ...CREATE_VPAS, namespace }));
  const wanted = [READ_REGISTRATION, ...creations];
  const answers = await Promise.all(wanted.map((permission) => isAllowed(survey.kube, permission)));
  const lacking = wanted.filter((_, index) => !answers[index]);
  const allowed = lacking.includes(READ_REGISTRATION)
    ? []
    : creations.filter((each) => !lacking.includes(each)).map(({ namespace }) => namespace);
  const findings = allowed.length > 0 ? await judgeCanaries(survey, allowed) : [];
  if (lacking.length === 0) return findings;
  return [
    ...findings,
    notChecked(`this kubeconfig may not ${someOf([...new Set(lacking.map(describePermission))])}`),
  ];
};

async function judgeCanaries(survey: Survey, namespaces: string[]): Promise<Finding[]> {
  const failures = new Map<CanaryFault, { message: string; namespaces: string[] }>();
  const results = await Promise.all(
    namespaces.map((namespace) => runAdmittedCanary(survey.kube, { namespace })),
  );
  for (const [index, result] of results.entries()) {
    // Nothing can be made in a namespace that is being deleted, and nothing needs to be.
    if (result.ok || result.message.includes('because it is being terminated')) continue;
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
