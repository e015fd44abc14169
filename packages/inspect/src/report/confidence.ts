import { policyFor, vpaCondition, type Vpa, type VpaCheckpoint } from '@snug/core/api';
import { DEFAULT_SETTINGS, parseCheckpoint, restoreCheckpoint, VpaModel } from '@snug/core/estimation';
import { amountsOf, RESOURCES, type Resource } from '@snug/core/units';

/** `none` has no recommendation; `unknown` has one, and nothing that tells how much history is behind it. */
export type Confidence = 'none' | 'unknown' | 'low' | 'medium' | 'high';

const WEEK = 7;

/** Of a history that is this many confidence intervals long: days, by default. */
export function confidenceOf(intervals: number | undefined): Confidence {
  if (intervals === undefined) return 'unknown';
  return intervals < 1 ? 'low' : intervals < WEEK ? 'medium' : 'high';
}

/** The recommender's own word first, then its shortest history, then what the width of the bounds implies. */
export function confidenceOfVpa(vpa: Vpa, historyOf: (container: string) => number | undefined): Confidence {
  const isLow = vpaCondition(vpa, 'LowConfidence')?.status;
  if (isLow === 'True') return 'low';
  const lengths = (vpa.status?.recommendation?.containerRecommendations ?? []).flatMap(
    ({ containerName, uncappedTarget, target, upperBound }) =>
      historyOf(containerName) ??
      impliedHistory(uncappedTarget ?? target, upperBound, policyFor(vpa, containerName)?.maxAllowed) ??
      [],
  );
  if (isLow === 'False') return confidenceOf(Math.max(1, lengths.length > 0 ? Math.min(...lengths) : 1));
  return confidenceOf(lengths.length > 0 ? Math.min(...lengths) : undefined);
}

/** In confidence intervals; undefined for a checkpoint that cannot be used. */
export function historyIn(checkpoint: VpaCheckpoint, nowMs: number): number | undefined {
  return summaryOf(checkpoint, nowMs)?.history;
}

/** Undefined for a checkpoint that cannot be used. */
export function summaryOf(
  checkpoint: VpaCheckpoint,
  nowMs: number,
): { history: number; strategy?: string } | undefined {
  try {
    const stored = parseCheckpoint(checkpoint);
    const model = new VpaModel(
      { metadata: checkpoint.metadata, spec: {} },
      stored.state?.settings ?? DEFAULT_SETTINGS,
    );
    restoreCheckpoint(model, '', stored, nowMs);
    const history = model.container('').usage.confidence('cpu', model.settings);
    return { history, strategy: stored.state?.strategy?.name };
  } catch {
    return undefined;
  }
}

type Quantities = Parameters<typeof amountsOf>[0];

/** The upper bound is at least the target times 1 + 1/history, unless a floor or a cap has moved it. */
function impliedHistory(
  target: Quantities,
  upperBound: Quantities,
  maxAllowed: Quantities,
): number | undefined {
  const isUncapped = (resource: Resource): boolean =>
    (amountsOf(upperBound)[resource] ?? 0) < (amountsOf(maxAllowed)[resource] || Infinity);
  const ratios = RESOURCES.filter(isUncapped).map(
    (resource) => (amountsOf(upperBound)[resource] ?? 0) / (amountsOf(target)[resource] || Infinity),
  );
  const widest = Math.max(...ratios);
  return widest > 1 ? 1 / (widest - 1) : undefined;
}
