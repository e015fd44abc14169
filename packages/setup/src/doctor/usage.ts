import { isFinished, isTerminating, keyOf, type Condition, type KubeObject, type Pod } from '@snug/core/api';
import { readSimulatedUsage } from '@snug/core/usage';
import { API } from '@snug/kube';
import { describeError } from '@snug/runtime';
import { someOf } from '@snug/runtime/terminal';
import { isSwitchedOn } from '../processes.ts';
import { note, ok, problem, type Finding } from './finding.ts';
import type { Check } from './survey.ts';

interface ApiService extends KubeObject {
  spec: { service?: { namespace: string; name: string } };
  status?: { conditions?: Condition[] };
}

export const checkUsage: Check = async (survey) =>
  (await Promise.all([checkSource(survey), checkAnnotations(survey)])).flat();

const checkSource: Check = async ({ kube, nodes, processes }) => {
  const [{ fakeNames, realCount }, all] = await Promise.all([nodes(), processes()]);
  const isExternal = all.some((process) => isSwitchedOn(process, 'use-external-metrics'));
  const group = isExternal ? 'external.metrics.k8s.io' : 'metrics.k8s.io';
  const service = await kube.find<ApiService>(API.apiServices, { name: `v1beta1.${group}` });
  const annotations = 'the annotations kwok.x-k8s.io/usage-cpu and kwok.x-k8s.io/usage-memory';

  if (!service) {
    const cure = isExternal ? 'Install a metrics adapter that serves it.' : 'Install metrics-server.';
    if (realCount > 0)
      return [problem(`Nothing serves ${group}, so pods on real nodes have no usage.`, cure)];
    if (fakeNames.size > 0) return [ok(`Usage comes from ${annotations}.`)];
    return [
      note(
        'The cluster has no nodes, so no pod runs.',
        'Add one: on kwok, `kwokctl scale node --replicas 1`.',
      ),
    ];
  }

  const server = service.spec.service;
  const cure = `Check the pods behind ${server ? `the Service ${server.namespace}/${server.name}` : 'it'}.`;
  const available = service.status?.conditions?.find(({ type }) => type === 'Available');
  if (available?.status !== 'True') {
    return [
      problem(`${group} is registered but unavailable: ${available?.message ?? 'no status yet'}.`, cure),
    ];
  }
  try {
    await kube.request('GET', `/apis/${group}/v1beta1`);
  } catch (error) {
    return [problem(`${group} does not answer: ${describeError(error)}.`, cure)];
  }
  return [
    ok(`Usage comes from ${group}${fakeNames.size > 0 ? `, and on kwok nodes from ${annotations}` : ''}.`),
  ];
};

const checkAnnotations: Check = async ({ kube, nodes }) => {
  const { fakeNames } = await nodes();
  if (fakeNames.size === 0) return [];
  const malformed: Pod[] = [];
  for await (const { items } of kube.pages<Pod>(API.pods)) {
    malformed.push(...items.filter((pod) => hasMalformedUsage(pod, fakeNames)));
  }
  return malformedUsageFindings(malformed);
};

/** Only where the annotations count: in a live pod on a kwok node. */
export function hasMalformedUsage(pod: Pod, fakeNames: ReadonlySet<string>): boolean {
  const isSimulated = fakeNames.has(pod.spec.nodeName ?? '') && !isFinished(pod) && !isTerminating(pod);
  return isSimulated && readSimulatedUsage(pod.metadata.annotations).problems.length > 0;
}

function malformedUsageFindings(pods: Pod[]): Finding[] {
  const [first] = pods;
  if (!first) return [];
  const faults = readSimulatedUsage(first.metadata.annotations).problems.join('. ');
  return [
    problem(
      `A malformed annotation gives no usage for ${someOf(pods.map(keyOf))}. On ${first.metadata.name}, ${faults}.`,
      'Correct it with `snug usage`, and in the pod template if it is there too.',
    ),
  ];
}
