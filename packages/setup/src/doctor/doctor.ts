import type { Bus } from '@snug/bus';
import { hasStatusCode, type KubeClient } from '@snug/kube';
import { describeError } from '@snug/runtime';
import { checkRecommender, checkUpdater } from './activity.ts';
import { checkCluster } from './cluster.ts';
import { checkCrds } from './crds.ts';
import { isUnchecked, notChecked, problem, type Finding } from './finding.ts';
import { checkPermissions } from './permissions.ts';
import { checkPods } from './pods.ts';
import { redisCheck } from './redis.ts';
import { checkRivals } from './rivals.ts';
import { startSurvey, type Check } from './survey.ts';
import { checkUsage } from './usage.ts';
import { checkWebhook } from './webhook.ts';

export interface DoctorOptions {
  /** Where Snug keeps its own objects. By default, where its Deployments are, or else kube-system. */
  ownNamespace?: string;
  openBus?: (kube: KubeClient) => Bus;
}

export interface Diagnosis {
  healthy: boolean;
  /** No check was left out for want of a right. */
  complete: boolean;
  findings: ({ check: string } & Finding)[];
}

/** Changes nothing in the cluster. A failure of `connect`, such as a missing kubeconfig, is a finding too. */
export async function diagnose(connect: () => KubeClient, options: DoctorOptions): Promise<Diagnosis> {
  const { kube, finding } = await checkCluster(connect);
  const findings = [{ check: 'cluster', ...finding }, ...(kube ? await runChecks(kube, options) : [])];
  const healthy = findings.every(({ level }) => level !== 'problem');
  return { healthy, complete: !findings.some(isUnchecked), findings };
}

async function runChecks(
  kube: KubeClient,
  { ownNamespace, openBus }: DoctorOptions,
): Promise<Diagnosis['findings']> {
  const survey = startSurvey(kube, ownNamespace);
  const checks: Record<string, Check> = {
    crds: checkCrds,
    pods: checkPods,
    rbac: checkPermissions,
    redis: redisCheck(openBus),
    usage: checkUsage,
    recommender: checkRecommender,
    updater: checkUpdater,
    webhook: checkWebhook,
    rivals: checkRivals,
  };
  const results = Object.entries(checks).map(async ([name, check]) =>
    (await check(survey).catch(asFindings)).map((finding) => ({ check: name, ...finding })),
  );
  return (await Promise.all(results)).flat();
}

function asFindings(error: unknown): Finding[] {
  if (hasStatusCode(error, 403)) return [notChecked(error.status.message ?? 'forbidden')];
  return [problem(`The check failed: ${describeError(error)}.`, 'Run it again once the API server is well.')];
}
