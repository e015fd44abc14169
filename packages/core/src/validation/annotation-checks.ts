import { strategyProblems } from '../adaptive/choice.ts';
import type { Vpa } from '../api/index.ts';
import { tuningProblems } from '../estimation/tuning-annotations.ts';
import { OWN_PREFIX, unknownAnnotations, userHoldOf } from '../holds/index.ts';
import { sizingProblems } from '../sizing/index.ts';

/** Each gives one sentence for each of its annotations that cannot be read. `kubectl` shows them as warnings. */
export const ANNOTATION_CHECKS: readonly ((vpa: Vpa) => string[])[] = [
  unknownAnnotations,
  sizingProblems,
  tuningProblems,
  strategyProblems,
  holdProblems,
];

/** Each is read alone, since a hold that is in force hides those behind it. */
function holdProblems(vpa: Vpa): string[] {
  return Object.entries(vpa.metadata.annotations ?? {}).flatMap(([key, value]) => {
    if (!key.startsWith(OWN_PREFIX)) return [];
    const hold = userHoldOf({ ...vpa, metadata: { ...vpa.metadata, annotations: { [key]: value } } }, 0);
    return hold?.reason === 'UpdateAnnotationInvalid' ? [hold.message] : [];
  });
}
