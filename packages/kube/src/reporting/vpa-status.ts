import { keyOf, type Vpa, type VpaStatus } from '@snug/core/api';
import type { Cache } from '../cache/cache.ts';
import { hasStatusCode } from '../transport/api-error.ts';
import type { CallOptions, KubeClient } from '../transport/client.ts';
import { API } from '../transport/resources.ts';

const MOST_ATTEMPTS = 5;

/**
 * Writes the whole status that `decide` returns for the latest copy of the VPA; undefined writes nothing.
 * Two processes share the status, so the write is conditional, and a conflict asks `decide` again.
 * True when it wrote. The cache holds the result at once.
 */
export async function writeVpaStatus(
  { kube, vpas }: { kube: KubeClient; vpas: Cache<Vpa> },
  { metadata }: Vpa,
  decide: (latest: Vpa) => VpaStatus | undefined,
  options?: CallOptions,
): Promise<boolean> {
  for (let attempt = 1; ; attempt++) {
    const latest = vpas.get(keyOf({ metadata }));
    const status = latest && latest.metadata.uid === metadata.uid ? decide(latest) : undefined;
    if (!status) return false;
    const patch = [
      { op: 'replace', path: '/metadata/resourceVersion', value: latest?.metadata.resourceVersion },
      { op: 'add', path: '/status', value: status },
    ];
    try {
      vpas.absorb(
        await kube.patch(API.vpas, metadata, patch, { ...options, type: 'json', subresource: 'status' }),
      );
      return true;
    } catch (error) {
      if (hasStatusCode(error, 404)) return false;
      if (!hasStatusCode(error, 409) || attempt === MOST_ATTEMPTS) throw error;
      const fresh = await kube.find<Vpa>(API.vpas, metadata, { urgent: true });
      if (!fresh || fresh.metadata.uid !== metadata.uid) return false;
      vpas.absorb(fresh);
    }
  }
}
