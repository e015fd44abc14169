import { isFinished, type Condition, resourcesIn } from '@snug/core/api';
import { wholeAmount, type ContainerModel, type ResourceEstimate } from '@snug/core/estimation';
import {
  amountOf,
  HOUR_MS,
  MINUTE_MS,
  readableAmount,
  readableDuration,
  RESOURCES,
  type Resource,
} from '@snug/core/units';
import type { Subject } from '../tracking/subject.ts';
import { condition } from './condition.ts';

// A request this close to the upper percentile is no surprise within the bounds.
const NOTABLE_EXCESS = 2;

/** The messages hold no figure that moves with each sample, since every change of one is a write. */
export function confidenceCondition(subject: Subject): Condition | undefined {
  const { model, estimates } = subject;
  if (estimates.length === 0) return undefined;
  let intervalMs: number | undefined;
  let example: string | undefined;
  for (const estimate of estimates) {
    const container = model.container(estimate.containerName);
    const { settings } = container.rules;
    for (const resource of RESOURCES) {
      const band = estimate[resource];
      if (!band || container.usage.confidence(resource, settings) >= 1) continue;
      intervalMs ??= settings[resource].confidenceIntervalMs;
      example ??= shelteredRequest(subject, container, resource, band);
    }
  }
  if (intervalMs === undefined) return condition('LowConfidence', false, 'EnoughHistory');
  const summary = `There is less than ${modelDuration(intervalMs, model.settings.timeScale)} of usage history, so the bounds are wide.`;
  return condition('LowConfidence', true, 'ShortHistory', example ? `${summary} ${example}` : summary);
}

/** Names a request far above the target that only the history's youth keeps within the bounds, and for how long. */
function shelteredRequest(
  subject: Subject,
  { name, usage, rules: { settings }, strategy }: ContainerModel,
  resource: Resource,
  band: ResourceEstimate,
): string | undefined {
  let request = 0;
  for (const { pod } of subject.pods.values()) {
    if (!isFinished(pod))
      request = Math.max(request, amountOf(resource, resourcesIn(pod, name)?.requests?.[resource]) ?? 0);
  }
  const { upperPercentile, margin, confidenceIntervalMs } = settings[resource];
  const percentile = usage[resource].percentile(upperPercentile);
  const padded = percentile + wholeAmount(percentile * margin);
  if (strategy || request > band.upper || request < NOTABLE_EXCESS * Math.max(padded, band.target))
    return undefined;

  // The upper bound is padded * (1 + 1 / confidence). This is the confidence at which it passes the request.
  const neededMs = (padded / (request - padded)) * confidenceIntervalMs;
  const length = modelDuration(roughly(neededMs), settings.timeScale);
  return `The ${resource} request of ${name}, ${readableAmount(resource, request)}, lies within them until there is about ${length}.`;
}

/** To the hour, or under an hour to ten minutes. */
function roughly(durationMs: number): number {
  const stepMs = durationMs >= HOUR_MS ? HOUR_MS : 10 * MINUTE_MS;
  return Math.max(1, Math.round(durationMs / stepMs)) * stepMs;
}

function modelDuration(durationMs: number, timeScale: number): string {
  const text = readableDuration(durationMs);
  return timeScale === 1 ? text : `${text} (${readableDuration(durationMs / timeScale)} at this time scale)`;
}
