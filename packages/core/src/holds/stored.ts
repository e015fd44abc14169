import { isObject, parseJson, type KubeObject } from '../api/index.ts';

const VERSION = 1;

/** The fields of a JSON annotation. Damage or another version reads as none, and is overwritten in time. */
export function readStored({ metadata }: KubeObject, key: string): Record<string, unknown> | undefined {
  const fields = parseJson(metadata.annotations?.[key]);
  return isObject(fields) && fields.v === VERSION ? fields : undefined;
}

export function formatStored(fields: object): string {
  return JSON.stringify({ v: VERSION, ...fields });
}
