import { namespaceOf, type StringMap } from '@snug/core/api';
import { readableDuration } from '@snug/core/units';
import { API, leaseSilenceMs, type KubeClient, type Lease } from '@snug/kube';
import { runCanary, runSharedCanary, type CanaryMember } from '@snug/kube/canary';
import { inBatches } from '@snug/runtime';
import type { AdmissionCheck } from './admission-proof.ts';
import type { UpdaterConfig } from './config.ts';

// A canary that takes longer is in trouble, and the next should not queue behind it.
const LONGEST_BATCH_WAIT_MS = 250;

/** The canary, which also waits until admission has seen this version of the VPA; or else upstream's Lease. */
export function admissionCheck(
  kube: KubeClient,
  { settings, admissionLease }: UpdaterConfig,
  namespaceLabels: ReadonlyMap<string, StringMap>,
): AdmissionCheck {
  const proveTogether = inBatches(LONGEST_BATCH_WAIT_MS, (members: CanaryMember[]) =>
    runSharedCanary(kube, members),
  );
  return async ({ vpa, podLabels }) => {
    if (settings.proveAdmission) {
      const member = { vpa, podLabels, namespaceLabels: namespaceLabels.get(namespaceOf(vpa)) };
      if ((await proveTogether(member)).includes(member)) return undefined;
      const result = await runCanary(kube, { namespace: namespaceOf(vpa), vpa, podLabels });
      return result.ok ? undefined : result.message;
    }
    if (!admissionLease) return undefined;
    const { namespace, name, timeoutMs } = admissionLease;
    const lease = await kube.find<Lease>(API.leases, { namespace, name });
    if (lease && leaseSilenceMs(lease, Date.now()) < timeoutMs) return undefined;
    const state = lease ? `has not been renewed for ${readableDuration(timeoutMs)}` : 'does not exist';
    return `The Lease ${namespace}/${name} ${state}. Start \`snug admission\` with the same NAMESPACE.`;
  };
}
