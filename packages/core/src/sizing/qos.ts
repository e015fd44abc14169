import type { PodSpec, QuantityText } from '../api/index.ts';
import { quantityOf, RESOURCES } from '../units/index.ts';

export type QosClass = 'BestEffort' | 'Burstable' | 'Guaranteed';

export function qosClassOf(spec: PodSpec): QosClass {
  const own = spec.resources;
  const holders = RESOURCES.some((resource) => own?.requests?.[resource] ?? own?.limits?.[resource])
    ? [own]
    : [...spec.containers, ...(spec.initContainers ?? [])].map(({ resources }) => resources);
  const pairs = holders.flatMap((held) =>
    RESOURCES.map((resource) => ({
      request: nanosOf(held?.requests?.[resource] ?? held?.limits?.[resource]),
      limit: nanosOf(held?.limits?.[resource]),
    })),
  );
  if (pairs.every(({ request, limit }) => request === 0n && limit === 0n)) return 'BestEffort';
  return pairs.every(({ request, limit }) => limit > 0n && request === limit) ? 'Guaranteed' : 'Burstable';
}

function nanosOf(text: QuantityText | undefined): bigint {
  return quantityOf(text)?.nanos ?? 0n;
}
