import type { KubeObject, LabelSelector, Workload } from '@snug/core/api';
import { slimWorkload, type RawWorkload } from '../slim/workload.ts';
import { hasStatusCode } from '../transport/api-error.ts';
import type { KubeClient } from '../transport/client.ts';
import type { Locator } from '../transport/resources.ts';
import type { DiscoveredResource } from './discovery.ts';

interface Scale extends KubeObject {
  spec?: { replicas?: number };
  status?: { selector?: string };
}

export interface OwnerAnswer {
  workload: Workload;
  /** From the object itself. Its `/scale` tells nothing of its own owner or its template. */
  isWhole: boolean;
}

/** Reads a custom controller from the object, its `/scale`, or both: whichever exists and may be read. */
export async function readCustomOwner(
  kube: KubeClient,
  resource: DiscoveredResource,
  where: Locator,
  isScaleEnough: boolean,
): Promise<OwnerAnswer | 'missing' | 'forbidden'> {
  const read = <T>(subresource?: string): Promise<T | undefined | 'forbidden'> =>
    kube.find<T>(resource, where, { subresource }).catch((error: unknown) => {
      // The `/scale` of an object that states no replicas answers 500 for good.
      const hasNoScale = hasStatusCode(error, 500) && error.message.includes('spec replicas field');
      if (hasNoScale || hasStatusCode(error, 403)) return 'forbidden' as const;
      throw error;
    });
  const [object, scale] = await Promise.all([
    isScaleEnough ? ('forbidden' as const) : read<RawWorkload>(),
    resource.hasScale ? read<Scale>('scale') : ('forbidden' as const),
  ]);

  if (typeof scale === 'object') {
    const workload = slimWorkload(
      resource,
      typeof object === 'object' ? object : { metadata: scale.metadata },
    );
    const selector = equalitySelector(scale) ?? workload.selector;
    return {
      workload: { ...workload, replicas: scale.spec?.replicas ?? 0, selector },
      isWhole: typeof object === 'object',
    };
  }
  if (typeof object === 'object') return { workload: slimWorkload(resource, object), isWhole: true };
  return object === undefined || scale === undefined ? 'missing' : 'forbidden';
}

function equalitySelector({ status }: Scale): LabelSelector | undefined {
  const pairs = status?.selector?.split(',').map((pair) => /^([^!=\s]+)==?([^=\s]*)$/.exec(pair.trim()));
  if (!pairs?.every((pair) => pair !== null)) return undefined;
  return { matchLabels: Object.fromEntries(pairs.map(([, key = '', value = '']) => [key, value])) };
}
