import type { KubeObject } from '../api/index.ts';

const VERSION = 1;

/** The fields of a JSON annotation. Damage or another version reads as none, and is overwritten in time. */
export function readStored({ metadata }: KubeObject, key: string): Record<string, unknown> | undefined {
  const text = metadata.annotations?.[key];
  if (text === undefined) return undefined;
  try {
    const fields = JSON.parse(text) as Record<string, unknown> | null;
    return fields?.v === VERSION ? fields : undefined;
  } catch {
    return undefined;
  }
}

export function formatStored(fields: object): string {
  return JSON.stringify({ v: VERSION, ...fields });
}
