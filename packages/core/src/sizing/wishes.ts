import { controlledResources, modeOf, policyFor, recommendationFor, type Vpa } from '../api/index.ts';
import type { ResourceRequirements } from '../api/index.ts';
import { amountOf, type Resource } from '../units/index.ts';
import type { SizingContext, UtilisationMetric } from './context.ts';
import { sizeAt, type Draft, type Size, type Slot } from './draft.ts';
import type { Cap } from './result.ts';
import { ignoresHpa, maxLimitFor } from './settings.ts';
import type { Subject } from './subjects.ts';
import { readValue, type Value } from './value.ts';

export type Field = 'target' | 'lowerBound' | 'upperBound';

/** What the VPA asks for one resource of one container, before any cap. */
export interface Wish {
  slot: Slot;
  recommended?: number;
  uncapped?: number;
  values: Partial<Record<Field, Value>>;
  /** Why a recommendation is not applied. */
  hold?: Cap;
  /** The request to go back to, when a boost ends and nothing is recommended. */
  unboosted?: Value;
}

// A resize cannot remove a request. The least one weighs the same as none.
const LEAST_REQUEST: Value = { amount: 1, family: 'decimal' };

export function wishFor(subject: Subject, resource: Resource, vpa: Vpa, context: SizingContext): Wish {
  const { name } = subject.container;
  const policy = policyFor(vpa, name);
  const slot: Slot = {
    resource,
    role: subject.role,
    start: sizeIn(subject.start, resource),
    grantedRequest: subject.granted && (sizeIn(subject.granted, resource).request ?? LEAST_REQUEST),
    proportion: sizeIn(subject.proportion, resource),
    scalesLimit: policy?.controlledValues !== 'RequestsOnly',
    hasZeroLimit: amountOf(resource, subject.start.limits?.[resource]) === 0,
    minAllowed: readValue(resource, policy?.minAllowed?.[resource]),
    maxAllowed: readValue(resource, policy?.maxAllowed?.[resource]),
    maxLimit: readValue(resource, maxLimitFor(vpa, name, resource)),
  };
  const endsBoost = resource === 'cpu' && subject.boost === 'removed';
  const unboosted = endsBoost ? (sizeIn(subject.submitted, 'cpu').request ?? LEAST_REQUEST) : undefined;

  const isControlled = subject.isManaged && controlledResources(policy).includes(resource);
  const recommendation = isControlled && modeOf(vpa) !== 'Off' ? recommendationFor(vpa, name) : undefined;
  const target = readValue(resource, recommendation?.target?.[resource]);
  if (!target) return { slot, values: {}, unboosted };
  const uncapped = amountOf(resource, recommendation?.uncappedTarget?.[resource]);
  const idle = { slot, recommended: target.amount, uncapped, values: {}, unboosted };
  if ((subject.boost === 'kept' && resource === 'cpu') || subject.kept?.includes(resource)) return idle;
  if (slot.hasZeroLimit)
    return { ...idle, hold: { reason: 'ZeroLimit', resource, of: 'request', from: target.amount, to: 0 } };

  const metric = metricOn(name, resource, context);
  if (metric && !ignoresHpa(vpa)) {
    const to = (unboosted ?? slot.start.request)?.amount ?? 0;
    const by = `HorizontalPodAutoscaler ${metric.hpaName}`;
    return { ...idle, hold: { reason: 'HeldForHpa', resource, of: 'request', from: target.amount, to, by } };
  }
  const lowerBound = readValue(resource, recommendation?.lowerBound?.[resource]);
  const upperBound = readValue(resource, recommendation?.upperBound?.[resource]);
  return { slot, recommended: target.amount, uncapped, values: { target, lowerBound, upperBound } };
}

export function metricOn(
  container: string,
  resource: Resource,
  context: SizingContext,
): UtilisationMetric | undefined {
  return context.utilisationMetrics?.find(
    (each) => each.resource === resource && (each.container ?? container) === container,
  );
}

export function draftOf(wishes: readonly Wish[], field: Field): Draft {
  return wishes.map(({ slot, values, hold }) => {
    const request = values[field];
    const size = request ? sizeAt(slot, request) : slot.start;
    return { slot, ...size, isFree: request !== undefined, caps: hold ? [hold] : [] };
  });
}

function sizeIn({ requests, limits }: ResourceRequirements, resource: Resource): Size {
  return {
    request: readValue(resource, requests?.[resource]),
    limit: readValue(resource, limits?.[resource]),
  };
}
