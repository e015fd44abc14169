import { currentResources, onNode, type Pod, type PodSpec, type Vpa } from '../api/index.ts';
import { RESOURCES, type Resource } from '../units/index.ts';
import { bandOf } from './bounds.ts';
import type { Occasion, SizingContext } from './context.ts';
import { withResources } from './places.ts';
import { planPod, withoutChanges, type Plan } from './plan.ts';
import { qosClassOf } from './qos.ts';
import { quotaRefusal } from './quota.ts';
import type { ContainerSizing, PodSizing, Refusal } from './result.ts';
import { brokenRule } from './rules.ts';
import { subjectsOf, type Subject } from './subjects.ts';
import { allocationOf, overlay, sameAllocation, textOf } from './value.ts';

/** The one answer to "what size should this pod be?", for admission, the updater and every explanation. */
export function sizePod(pod: Pod, vpa: Vpa, context: SizingContext, occasion: Occasion): PodSizing {
  const subjects = subjectsOf(pod, vpa, context, occasion);
  const plan = planPod(pod.spec, subjects, onNode(vpa, context.nodeLabels), context, occasion);
  const sized = resultOf(pod, subjects, plan, context, occasion);
  if (!sized.refusal) return sized;
  // Any request takes a pod out of BestEffort, and so maybe into a quota that has no room for it.
  const untouched = resultOf(pod, subjects, withoutChanges(plan, sized.refusal), context, occasion);
  return untouched.refusal || occasion.kind === 'resize' ? sized : untouched;
}

function resultOf(
  pod: Pod,
  subjects: Subject[],
  plan: Plan,
  context: SizingContext,
  occasion: Occasion,
): PodSizing {
  const all = subjects.map((subject, position) => containerSizing(pod, subject, position, plan));
  const spec = specAfter(pod.spec, subjects, all);
  const differs = subjects.some(({ container }, position) => {
    const settled = allocationOf(undefined);
    for (const resource of RESOURCES) {
      settled.requests[resource] = plan[resource].settled[position]?.request?.amount;
      settled.limits[resource] = plan[resource].settled[position]?.limit?.amount;
    }
    return !sameAllocation(settled, allocationOf(container.resources));
  });
  const refusal = rulesRefusal(plan) ?? quotaRefusal(spec, pod.spec, context.quotas, occasion);
  return {
    containers: all.filter((_, position) => subjects[position]?.isManaged),
    spec,
    differs,
    changesQos: qosClassOf(spec) !== qosClassOf(pod.spec),
    ...(refusal && { refusal }),
  };
}

function containerSizing(pod: Pod, subject: Subject, position: number, plan: Plan): ContainerSizing {
  const { container, list, index, submitted } = subject;
  const current = allocationOf(currentResources(pod, container));
  const sizing: ContainerSizing = {
    name: container.name,
    list,
    index,
    current,
    submitted,
    recommended: {},
    target: {},
    lowerBound: {},
    upperBound: {},
    next: { requests: {}, limits: {} },
    write: {},
    caps: [],
    ...(subject.boost && { boost: subject.boost }),
  };
  for (const resource of RESOURCES) fillIn(sizing, resource, position, plan, pod.spec.nodeName !== undefined);
  return sizing;
}

function fillIn(
  sizing: ContainerSizing,
  resource: Resource,
  position: number,
  plan: Plan,
  isPlaced: boolean,
): void {
  const { wishes, settled, final, lower, upper } = plan[resource];
  const [wish, steady, entry] = [wishes[position], settled[position], final[position]];
  if (!wish || !steady || !entry) return;
  if (wish.recommended !== undefined) sizing.recommended[resource] = wish.recommended;
  if (wish.values.target) {
    const placedRequest = isPlaced ? sizing.current.requests[resource] : 0;
    const band = bandOf(steady, lower[position], upper[position], placedRequest);
    for (const field of ['target', 'lowerBound', 'upperBound'] as const) {
      if (band[field] !== undefined) sizing[field][resource] = band[field];
    }
  }

  const isBoosted = (entry.request?.amount ?? 0) > (steady.request?.amount ?? 0);
  if (isBoosted) sizing.boost = 'applied';
  if (entry.request) sizing.next.requests[resource] = entry.request.amount;
  if (entry.limit) sizing.next.limits[resource] = entry.limit.amount;
  sizing.caps.push(...entry.caps);
  if (!(steady.isFree || isBoosted) || !entry.request) return;
  (sizing.write.requests ??= {})[resource] = textOf(resource, entry.request);
  if (entry.limit && entry.slot.scalesLimit)
    (sizing.write.limits ??= {})[resource] = textOf(resource, entry.limit);
}

function specAfter(spec: PodSpec, subjects: Subject[], sizings: ContainerSizing[]): PodSpec {
  return withResources(spec, (container) => {
    const position = subjects.findIndex((subject) => subject.container === container);
    const others = overlay(container.resources);
    for (const resource of RESOURCES) {
      delete others.requests[resource];
      delete others.limits[resource];
    }
    return overlay(others, subjects[position]?.start, sizings[position]?.write);
  });
}

function rulesRefusal(plan: Plan): Refusal | undefined {
  for (const resource of RESOURCES) {
    const broken = brokenRule(plan[resource].final, plan[resource].rules);
    if (!broken) continue;
    const rule = broken.by ?? "the pod's own resources";
    return { reason: broken.reason, message: `its ${resource} cannot be brought within ${rule}` };
  }
  return undefined;
}
