import { namespaceOf, type StringMap } from '@snug/core/api';
import type { KubeClient } from '@snug/kube';
import { runCanary, runSharedCanary, type CanaryMember } from '@snug/kube/canary';
import { inBatches } from '@snug/runtime';
import type { AdmissionCheck } from './admission-proof.ts';

// A canary that takes longer is in trouble, and the next should not queue behind it.
const LONGEST_BATCH_WAIT_MS = 250;

/** Checks that are asked for together share a canary. Any that it does not prove gets its own, which names the cause. */
export function canaryCheck(
  kube: KubeClient,
  namespaceLabels: ReadonlyMap<string, StringMap>,
): AdmissionCheck {
  const checkAlone: AdmissionCheck = async ({ vpa, podLabels }) => {
    const result = await runCanary(kube, { namespace: namespaceOf(vpa), vpa, podLabels });
    return result.ok ? undefined : result.message;
  };
  const checkBatch = inBatches(LONGEST_BATCH_WAIT_MS, async (members: CanaryMember[]) => {
    const [only] = members;
    if (only && members.length === 1) return new Map([[only, await checkAlone(only)]]);
    return new Map((await runSharedCanary(kube, members)).map((member) => [member, undefined]));
  });
  return async (subject) => {
    const member = { ...subject, namespaceLabels: namespaceLabels.get(namespaceOf(subject.vpa)) };
    const problems = await checkBatch(member);
    return problems.has(member) ? problems.get(member) : checkAlone(subject);
  };
}
