import * as tables from '../annotations/index.ts';
import type { Vpa } from '../api/index.ts';

export const OWN_PREFIX = 'snug.vpa/';

const KEYS_ON_VPAS = Object.values(tables)
  .flatMap((table): tables.AnnotationInfo[] => Object.values(table))
  .filter(({ on }) => on === 'VPA')
  .map(({ key }) => key);

/** A misspelt key holds nothing back, so it must not pass unremarked. */
export function unknownAnnotations({ metadata }: Vpa): string[] {
  return Object.keys(metadata.annotations ?? {})
    .filter((key) => key.toLowerCase().startsWith(OWN_PREFIX) && !KEYS_ON_VPAS.includes(key))
    .map((key) => `${key} is no annotation that Snug reads on a VPA: check its spelling.`);
}
