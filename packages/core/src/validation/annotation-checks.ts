import { strategyProblems } from '../adaptive/choice.ts';
import * as tables from '../annotations/index.ts';
import type { Vpa } from '../api/index.ts';
import { tuningProblems } from '../estimation/tuning-annotations.ts';
import { userHoldOf } from '../holds/index.ts';
import { sizingProblems } from '../sizing/index.ts';

const OWN_PREFIX = 'snug.vpa/';

/** Each gives one sentence for each of its annotations that cannot be read. `kubectl` shows them as warnings. */
export const ANNOTATION_CHECKS: readonly ((vpa: Vpa) => string[])[] = [
  unknownAnnotations,
  sizingProblems,
  tuningProblems,
  strategyProblems,
  holdProblems,
];

const KEYS_ON_VPAS = Object.values(tables)
  .flatMap((table): tables.AnnotationInfo[] => Object.values(table))
  .filter(({ on }) => on === 'VPA')
  .map(({ key }) => key);

function unknownAnnotations({ metadata }: Vpa): string[] {
  return Object.keys(metadata.annotations ?? {})
    .filter((key) => key.toLowerCase().startsWith(OWN_PREFIX) && !KEYS_ON_VPAS.includes(key))
    .map((key) => `${key} is no annotation that Snug reads on a VPA: check its spelling.`);
}

/** Each is read alone, since a hold that is in force hides those behind it. */
function holdProblems(vpa: Vpa): string[] {
  return Object.entries(vpa.metadata.annotations ?? {}).flatMap(([key, value]) => {
    if (!key.startsWith(OWN_PREFIX)) return [];
    const hold = userHoldOf({ ...vpa, metadata: { ...vpa.metadata, annotations: { [key]: value } } }, 0);
    return hold?.reason === 'UpdateAnnotationInvalid' ? [hold.message] : [];
  });
}
