import { parseTime, type KubeObject } from '@snug/core/api';
import { amountOf } from '@snug/core/units';

export interface RawEvent extends KubeObject {
  involvedObject?: { kind?: string; name?: string; uid?: string };
}

/** The kubelet's eviction of a pod from a node that ran short of memory. */
export interface MemoryEviction extends KubeObject {
  podKey: string;
  podUid: string | undefined;
  timeMs: number;
  /** Those that used more than they requested. */
  offenders: { container: string; usageBytes: number }[];
}

/** Undefined for any other event. */
export function readMemoryEviction({ metadata, involvedObject }: RawEvent): MemoryEviction | undefined {
  const list = (key: string): string[] =>
    metadata.annotations?.[key]?.split(',').map((item) => item.trim()) ?? [];
  const containers = list('offending_containers');
  const usages = list('offending_containers_usage');
  const starved = list('starved_resource');
  const timeMs = parseTime(metadata.creationTimestamp);
  if (involvedObject?.kind !== 'Pod' || timeMs === undefined || containers.length !== usages.length)
    return undefined;

  const offenders = containers.flatMap((container, index) => {
    const usageBytes = amountOf('memory', usages[index]) ?? 0;
    // The kubelet names the resource once, however many containers it lists.
    return starved[starved.length === 1 ? 0 : index] === 'memory' && usageBytes > 0
      ? [{ container, usageBytes }]
      : [];
  });
  if (offenders.length === 0) return undefined;
  const { name, namespace, uid, resourceVersion } = metadata;
  const podKey = `${namespace}/${involvedObject.name}`;
  return {
    metadata: { name, namespace, uid, resourceVersion },
    podKey,
    podUid: involvedObject.uid,
    timeMs,
    offenders,
  };
}
