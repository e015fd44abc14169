import { OUR_FIELD_MANAGER, parseTime, type KubeObject } from '@snug/core/api';

export interface Write {
  manager: string;
  isOurs: boolean;
  atMs: number;
}

/** Who wrote the fields that an object holds now, and when. */
export function writesOf({ metadata }: KubeObject): Write[] {
  const { managedFields = [] } = metadata;
  return managedFields.map(({ manager = '', time }) => ({
    manager,
    isOurs: manager === OUR_FIELD_MANAGER,
    atMs: parseTime(time) ?? 0,
  }));
}

export function isWrittenByUs(object: KubeObject): boolean {
  return writesOf(object).some(({ isOurs }) => isOurs);
}

export function isWrittenOnlyByUs(object: KubeObject): boolean {
  return isWrittenByUs(object) && writesOf(object).every(({ isOurs }) => isOurs);
}
