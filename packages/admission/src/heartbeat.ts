import { hostname } from 'node:os';
import { API, hasStatusCode, microTime, type KubeClient, type Lease } from '@snug/kube';
import { boostAnnotation, type BoostSettings } from '@snug/kube/sizing';

/** Renews upstream's status Lease, without which its updater does nothing. Every replica writes the same one. */
export async function renewStatusLease(
  kube: KubeClient,
  metadata: Lease['metadata'],
  intervalMs: number,
  boost: BoostSettings,
): Promise<void> {
  const stored = await kube.find<Lease>(API.leases, metadata);
  const spec = {
    holderIdentity: hostname(),
    leaseDurationSeconds: Math.ceil(intervalMs / 1000),
    renewTime: microTime(Date.now()),
  };
  const annotations = { ...stored?.metadata.annotations, ...boostAnnotation(boost, spec.holderIdentity) };
  try {
    await (stored
      ? kube.replace(API.leases, { ...stored, metadata: { ...stored.metadata, annotations }, spec })
      : kube.create(API.leases, { metadata: { ...metadata, annotations }, spec }));
  } catch (error) {
    // A conflict means that another replica has just renewed it.
    if (!hasStatusCode(error, 409)) throw error;
  }
}
