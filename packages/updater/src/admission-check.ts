import type { StringMap } from '@snug/core/api';
import { readableDuration } from '@snug/core/units';
import { API, leaseSilenceMs, type KubeClient, type Lease } from '@snug/kube';
import type { AdmissionCheck } from './admission-proof.ts';
import { canaryCheck } from './canaries.ts';
import type { UpdaterConfig } from './config.ts';

/** The canary, which also waits until admission has seen this version of the VPA; or else upstream's Lease. */
export function admissionCheck(
  kube: KubeClient,
  { settings, admissionLease }: UpdaterConfig,
  namespaceLabels: ReadonlyMap<string, StringMap> = new Map(),
): AdmissionCheck {
  if (settings.proveAdmission) return canaryCheck(kube, namespaceLabels);
  return async () => {
    if (!admissionLease) return undefined;
    const { namespace, name, timeoutMs } = admissionLease;
    const lease = await kube.find<Lease>(API.leases, { namespace, name });
    if (lease && leaseSilenceMs(lease, Date.now()) < timeoutMs) return undefined;
    const state = lease ? `has not been renewed for ${readableDuration(timeoutMs)}` : 'does not exist';
    return `The Lease ${namespace}/${name} ${state}. Start \`snug admission\` with the same NAMESPACE.`;
  };
}
