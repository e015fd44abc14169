import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import type { Vpa } from '../api/index.ts';
import { formatStored, readStored } from './stored.ts';

export interface MemoryShrink {
  /** The memory request before and after. */
  fromBytes: number;
  toBytes: number;
  /** When the updater forgets this entry. */
  untilMs: number;
  /** An OOM kill followed, so `toBytes` failed and `fromBytes` is the container's floor. */
  undone?: true;
}

export type MemoryShrinks = ReadonlyMap<string, MemoryShrink>;

export function memoryShrinksOf(vpa: Vpa): MemoryShrinks {
  const containers = readStored(vpa, UPDATER_ANNOTATIONS.memoryShrinks.key)?.containers ?? {};
  const isSound = ([, shrink]: [string, MemoryShrink | null]): boolean =>
    [shrink?.fromBytes, shrink?.toBytes, shrink?.untilMs].every(Number.isSafeInteger);
  return new Map(Object.entries(containers as Record<string, MemoryShrink>).filter(isSound));
}

export function formatMemoryShrinks(shrinks: MemoryShrinks): string | undefined {
  return shrinks.size > 0 ? formatStored({ containers: Object.fromEntries(shrinks) }) : undefined;
}

/** The request that a container had before a shrink that ended in an OOM kill. */
export function memoryFloorBytes(vpa: Vpa, containerName: string): number | undefined {
  if (vpa.metadata.annotations?.[UPDATER_ANNOTATIONS.memoryShrinks.key] === undefined) return undefined;
  const shrink = memoryShrinksOf(vpa).get(containerName);
  return shrink?.undone ? shrink.fromBytes : undefined;
}
