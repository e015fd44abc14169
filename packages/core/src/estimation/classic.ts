import { readableDuration, type Resource } from '../units/index.ts';
import { mapBand, type Band, type Step } from './band.ts';
import { wholeAmount } from './buckets.ts';
import type { EstimationSettings } from './settings.ts';
import type { UsageHistory } from './usage-history.ts';

const percent = (fraction: number): number => Number((fraction * 100).toFixed(2));

/** Percentiles plus a margin, with bounds that widen the shorter the history is. Upstream's integers. */
export function estimateClassic(
  history: UsageHistory,
  resource: Resource,
  settings: EstimationSettings,
  steps?: Step[],
): Band {
  const { lowerPercentile, targetPercentile, upperPercentile, margin } = settings[resource];
  const histogram = history[resource];
  const usage = {
    lower: histogram.percentile(lowerPercentile),
    target: histogram.percentile(targetPercentile),
    upper: histogram.percentile(upperPercentile),
  };
  // Not `amount * (1 + margin)`, which makes 919 of 800.
  const padded = mapBand(usage, (amount) => amount + wholeAmount(amount * margin));

  const confidence = history.confidence(resource, settings);
  const doubt = 1 + 0.001 / confidence;
  const band = {
    lower: wholeAmount(padded.lower * (1 / (doubt * doubt))),
    target: padded.target,
    upper: wholeAmount(padded.upper * (1 + 1 / confidence)),
  };

  if (steps) {
    const percentiles = [lowerPercentile, targetPercentile, upperPercentile].map((p) => `p${percent(p)}`);
    const of =
      resource === 'cpu' ? 'CPU samples' : `memory peaks per ${readableDuration(settings.memoryIntervalMs)}`;
    const length = readableDuration(Math.round(confidence * settings[resource].confidenceIntervalMs));
    steps.push(
      { kind: 'usage', text: `${percentiles.join(', ')} of ${of}`, band: usage },
      { kind: 'margin', text: `plus a margin of ${percent(margin)}%`, band: padded },
      { kind: 'confidence', text: `bounds widened for ${length} of history`, band },
    );
  }
  return band;
}
