import { onNode, type Pod, type PodSpec, type Vpa } from '../api/index.ts';
import { RESOURCES } from '../units/index.ts';
import { containerSizing } from './container-sizing.ts';
import type { Occasion, SizingContext } from './context.ts';
import { withResources } from './places.ts';
import { planPod, withCpuInItsClass, withoutChanges, type Plan } from './plan.ts';
import { afterFilling, beforeFilling } from './pod-resources.ts';
import { qosClassOf } from './qos.ts';
import { quotaRefusal } from './quota.ts';
import type { ContainerSizing, PodSizing, Refusal } from './result.ts';
import { brokenRule } from './rules.ts';
import { withStandIns } from './stand-ins.ts';
import { subjectsOf, type Subject } from './subjects.ts';
import { besideOrAfter } from './vacated-room.ts';
import { allocationOf, overlay, sameAllocation } from './value.ts';

/** The one answer to "what size should this pod be?", for admission, the updater and every explanation. */
export function sizePod(pod: Pod, vpa: Vpa, context: SizingContext, occasion: Occasion): PodSizing {
  const size = (): PodSizing => sizeAsIs(pod, vpa, context, occasion);
  if (occasion.kind === 'creation' && context.quotasOnceVacated) {
    const beside = size();
    return besideOrAfter(pod, context.quotaClaim, beside, () => {
      const quotas = context.quotasOnceVacated?.(beside.refusal !== undefined);
      return quotas && sizeAsIs(pod, vpa, { ...context, quotas }, occasion);
    });
  }
  // A pod without a node goes at once.
  if (occasion.kind !== 'replacement' || !mayOverlap(context) || !pod.spec.nodeName) return size();
  const beside = sizeAsIs(pod, vpa, context, { ...occasion, isStillCharged: true });
  return besideOrAfter(pod, context.quotaClaim, beside, size);
}

/** An owner that states no replicas has no claim, and nothing says that it waits for the old pod to go. */
function mayOverlap({ quotaClaim, quotas = [] }: SizingContext): boolean {
  return quotaClaim ? quotaClaim.overlaps === true : quotas.length > 0;
}

function sizeAsIs(pod: Pod, vpa: Vpa, context: SizingContext, occasion: Occasion): PodSizing {
  const subjects = subjectsOf(pod, vpa, context, occasion);
  const spec = occasion.kind === 'replacement' ? beforeFilling(pod.spec, context) : pod.spec;
  const local = onNode(vpa, context.nodeLabels);
  const planBy = (advice: Vpa): Plan => planPod(spec, subjects, advice, context, occasion);
  const resultBy = (plan: Plan): PodSizing => resultOf(pod, spec, subjects, plan, context, occasion);
  const plan = planBy(local);
  const sized = resultBy(plan);
  // No eviction ends a boost, so a resize that the API server refuses would leave it on for good.
  if (sized.changesQos && subjects.some(({ boost }) => boost === 'removed'))
    return resultBy(withCpuInItsClass(plan));
  if (!sized.refusal || occasion.kind === 'resize') return sized;

  // Any request takes a pod out of BestEffort, and so maybe into a quota that has no room for it.
  const untouched = resultBy(withoutChanges(plan, sized.refusal));
  if (!untouched.refusal) return untouched;
  const isPodRangeBroken = ['PodLimitRangeMin', 'PodLimitRangeMax'].includes(sized.refusal.reason);
  const isAnySized = sized.containers.some(({ write }) => write.requests);
  const allScaled = isPodRangeBroken && isAnySized ? resultBy(planBy(withStandIns(local, subjects))) : sized;
  return allScaled.refusal ? sized : allScaled;
}

function resultOf(
  pod: Pod,
  toSize: PodSpec,
  subjects: Subject[],
  plan: Plan,
  context: SizingContext,
  occasion: Occasion,
): PodSizing {
  const all = subjects.map((subject, position) => containerSizing(pod, subject, position, plan));
  const sized = specAfter(toSize, subjects, all);
  const spec = context.fillsPodResourcesLate ? afterFilling(sized) : sized;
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
    const own =
      broken.reason === 'ContainerLimit'
        ? "its limit, which may be a LimitRange's default"
        : "the pod's own resources";
    const rule = broken.by ?? own;
    return { reason: broken.reason, message: `its ${resource} cannot be brought within ${rule}` };
  }
  return undefined;
}
