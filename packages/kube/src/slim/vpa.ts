import type { Vpa, VpaSpec, VpaStatus } from '@snug/core/api';
import { builtInController } from '../owners/owner-key.ts';
import { slimMeta } from './meta.ts';

export function slimVpa(raw: Vpa): Vpa {
  const spec = withKindAsSpelt(raw.spec ?? {});
  return { metadata: slimMeta(raw), spec, status: raw.status && withoutFormerFigures(raw.status, spec) };
}

/** A built-in kind finds its workload in any letter case, so all that depends on the kind must follow. */
function withKindAsSpelt(spec: VpaSpec): VpaSpec {
  const { targetRef } = spec;
  const kind = targetRef?.kind && builtInController(targetRef)?.kind;
  return !kind || kind === targetRef.kind ? spec : { ...spec, targetRef: { ...targetRef, kind } };
}

/** Until a recommender has seen a new target, the status has the old one's figures, which no pod may get. */
function withoutFormerFigures(status: VpaStatus, { targetRef }: VpaSpec): VpaStatus {
  const { targetName, observedGeneration, conditions } = status;
  if (targetName === undefined || targetName === targetRef?.name) return status;
  return {
    observedGeneration,
    conditions: conditions?.filter(({ type }) => type !== 'RecommendationProvided'),
  };
}
