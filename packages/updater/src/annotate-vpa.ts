import type { Vpa } from '@snug/core/api';
import { API, type Cache, type KubeClient } from '@snug/kube';

/** Null removes an annotation. The cache holds the result at once. */
export async function annotateVpa(
  kube: KubeClient,
  vpas: Cache<Vpa>,
  { metadata }: Vpa,
  annotations: Record<string, string | null>,
): Promise<void> {
  vpas.absorb(await kube.patch<Vpa>(API.vpas, metadata, { metadata: { uid: metadata.uid, annotations } }));
}
