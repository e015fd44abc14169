import * as tables from '../annotations/index.ts';
import type { Vpa } from '../api/index.ts';
import { isSlip, suggestion } from '../spelling/index.ts';

export const OWN_PREFIX = 'snug.vpa/';

const ON_VPAS = Object.values(tables)
  .flatMap((table): tables.AnnotationInfo[] => Object.values(table))
  .filter(({ on, key }) => on === 'VPA' && key.startsWith(OWN_PREFIX));
const KEYS_ON_VPAS = ON_VPAS.map(({ key }) => key);
const NAMES_FOR_USERS = ON_VPAS.filter(({ writtenBy }) => writtenBy !== 'Snug').map(({ key }) => nameOf(key));

/** A misspelt key holds nothing back, so it must not pass unremarked. */
export function unknownAnnotations(vpa: Vpa): string[] {
  return unknownKeys(vpa).map((key) => {
    const hint = suggestion(nameOf(key), NAMES_FOR_USERS, OWN_PREFIX) || ': check its spelling.';
    return `${key} is no annotation that Snug reads on a VPA${hint}`;
  });
}

/** Whether one of the keys that `unknownAnnotations` remarks on looks like a try at this one. */
export function misspellsAnnotation(vpa: Vpa, meant: string): boolean {
  const letters = (key: string): string => key.toLowerCase().replace(/[-_]/g, '');
  return unknownKeys(vpa).some((key) => isSlip(letters(key), letters(meant)));
}

function unknownKeys({ metadata }: Vpa): string[] {
  return Object.keys(metadata.annotations ?? {}).filter(
    (key) => key.toLowerCase().startsWith(OWN_PREFIX) && !KEYS_ON_VPAS.includes(key),
  );
}

function nameOf(key: string): string {
  return key.slice(OWN_PREFIX.length);
}
