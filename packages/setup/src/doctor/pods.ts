import { isReady, podCondition, type Pod } from '@snug/core/api';
import type { KubeClient } from '@snug/kube';
import { someOf } from '@snug/runtime/terminal';
import { labelOf, type InstalledProcess } from '../processes.ts';
import { note, ok, orElse, problem, type Finding } from './finding.ts';
import { judgeGates } from './gates.ts';
import { startSurvey, type Check, type NodeCensus } from './survey.ts';

export const checkPods: Check = async ({ processes, nodes }) => {
  const [all, census] = await Promise.all([processes(), nodes()]);
  const onFakeNodes = judgeFakeNodes(all, census);
  const ours = all.filter((process) => process.maker === 'Snug' && !isStuckOnFakeNodes(process, census));
  const findings = [
    ...onFakeNodes,
    ...ours.flatMap((process) => judgeReadiness(process) ?? []),
    ...judgeGates(ours),
  ];
  if (findings.length === 0 && ours.length === 0)
    return [ok('Snug has no pods, so it is taken to run outside the cluster.')];
  return orElse(findings, `Ready: ${ours.map(labelOf).join(', ')}.`);
};

/** For the commands that someone runs while wondering why nothing happens. It never rejects. */
export async function warnOfFakeNodes(kube: KubeClient): Promise<string | undefined> {
  const { processes, nodes } = startSurvey(kube);
  try {
    const found = await processes();
    const [finding] = found.length > 0 ? judgeFakeNodes(found, await nodes()) : [];
    return finding?.level === 'problem' ? `${finding.message} ${finding.cure}` : undefined;
  } catch {
    return undefined;
  }
}

export function judgeFakeNodes(processes: InstalledProcess[], census: NodeCensus): Finding[] {
  const stuck = processes.filter((process) => isStuckOnFakeNodes(process, census));
  if (stuck.length === 0) return [];
  const cure =
    census.realCount > 0
      ? 'Keep these pods on real nodes with a node selector, or taint the fake nodes.'
      : 'Delete these Deployments, and start Snug beside the cluster with `snug up` or `docker compose up`.';
  const message = `The autoscaler is installed as pods for kwok's fake nodes, where nothing runs, even in a pod that shows as Running`;
  return [problem(`${message}: ${someOf(stuck.map(labelOf), 5)}.`, cure)];
}

export function isStuckOnFakeNodes(
  { pods }: InstalledProcess,
  { fakeNames, realCount }: NodeCensus,
): boolean {
  const hasOnlyFakeNodes = realCount === 0 && fakeNames.size > 0;
  return hasOnlyFakeNodes || pods.some(({ spec }) => fakeNames.has(spec.nodeName ?? ''));
}

export function judgeReadiness(process: InstalledProcess): Finding | undefined {
  const { pods, hasOldPods, hasStalled, namespace, name } = process;
  const isServing = pods.some(isReady);
  if (isServing && !hasOldPods) return undefined;
  const waiting = pods.find((pod) => !isReady(pod));
  const kubectl = `kubectl -n ${namespace}`;
  const known = waiting && diagnose(waiting, kubectl);
  if (isServing && !known && !hasStalled)
    return note(
      `${labelOf(process)} is rolling out.`,
      `Wait for \`${kubectl} rollout status deployment ${name}\`.`,
    );
  const [cause, cure] =
    known ??
    (waiting
      ? describeWait(waiting, kubectl)
      : ['none was created', `\`${kubectl} describe deployment ${name}\` has the refusal.`]);
  const fault = isServing ? 'still runs old pods, and waits for a new one' : 'has no Ready pod';
  return problem(`${labelOf(process)} ${fault}: ${cause}.`, cure);
}

type Fault = [cause: string, cure: string];

function diagnose(pod: Pod, kubectl: string): Fault | undefined {
  const { name } = pod.metadata;
  const scheduling = podCondition(pod, 'PodScheduled');
  if (scheduling?.status === 'False') {
    return [
      `no node takes it (${scheduling.message})`,
      'Make room, or change its node selector and tolerations.',
    ];
  }
  const status = pod.status?.containerStatuses?.find(({ ready }) => !ready);
  const { reason = '', message = '' }: { reason?: string; message?: string } = status?.state?.waiting ?? {};
  const secret = /secret "([^"]+)" not found/.exec(message)?.[1];
  if (secret) {
    const password = '--from-literal=password="$(openssl rand -hex 24)"';
    return [message, `If it is for Redis: \`${kubectl} create secret generic ${secret} ${password}\`.`];
  }
  if (/Image/.test(reason)) {
    return [
      'its image cannot be pulled',
      'Push the image where the nodes can pull it, and name it in the manifests.',
    ];
  }
  if (status?.lastState?.terminated?.reason === 'OOMKilled')
    return ['it runs out of memory', 'Raise its memory limit.'];
  if (reason === 'CrashLoopBackOff')
    return ['it keeps exiting', `\`${kubectl} logs --previous ${name}\` says why.`];
  return undefined;
}

function describeWait({ metadata, status }: Pod, kubectl: string): Fault {
  const waiting = status?.containerStatuses?.find(({ ready }) => !ready)?.state?.waiting;
  const { reason, message }: { reason?: string; message?: string } = waiting ?? {};
  return [
    message || reason || 'it is starting or waiting',
    `See \`${kubectl} logs ${metadata.name}\`, and the pod's events.`,
  ];
}
