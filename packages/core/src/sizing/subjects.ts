import {
  currentResources,
  managedContainers,
  podCondition,
  type Pod,
  type ResourceRequirements,
  type Vpa,
} from '../api/index.ts';
import { RESOURCES, type Resource } from '../units/index.ts';
import { BOOST_ANNOTATION_PREFIX, boostEndMs, savedBeforeBoost } from './boost.ts';
import type { Occasion, SizingContext } from './context.ts';
import { defaultsAmong, withDefaults, withDefaultsRenewed } from './limit-ranges.ts';
import { placesOf, type Place } from './places.ts';
import { proportionsOf } from './proportion.ts';
import { lateInjectionIn, readSizingRecord } from './record.ts';
import { cpuAndMemory } from './value.ts';

/** A container, with the values from which it is sized. */
export interface Subject extends Place {
  isManaged: boolean;
  /** What it had before Snug first sized it. */
  submitted: ResourceRequirements;
  /** What it has afterwards wherever Snug writes nothing. */
  start: ResourceRequirements;
  /** What it runs with, where `start` is a size that its node can never grant. */
  granted?: ResourceRequirements;
  /** Whose ratio of limit to request to keep. */
  proportion: ResourceRequirements;
  /** The same for later resizes, where it may not be `submitted`'s. */
  lasting?: ResourceRequirements;
  /** Those of `submitted` that equalled a LimitRange's default at the time. */
  defaulted?: ResourceRequirements;
  boost?: 'kept' | 'removed';
  /** Resources that this resize leaves as they are. */
  kept?: Resource[];
}

export function subjectsOf(pod: Pod, vpa: Vpa, context: SizingContext, occasion: Occasion): Subject[] {
  const managed = managedContainers(pod.spec, vpa, context.gates);
  const record = occasion.kind === 'creation' ? undefined : readSizingRecord(pod);
  const isLate = occasion.kind === 'replacement' ? lateInjectionIn(pod) : undefined;
  const isInfeasible =
    occasion.kind === 'resize' && podCondition(pod, 'PodResizePending')?.reason === 'Infeasible';
  // The place's fields are spelt out below, since spreading them took a fifth of the time to size a pod.
  return placesOf(pod.spec).map(({ container, role, list, index }): Subject => {
    const isManaged = managed.includes(container) && !isLate?.(container.name, list);
    const present = cpuAndMemory(withDefaults(container.resources, context.limitRanges));
    if (occasion.kind === 'creation') {
      return {
        container,
        role,
        list,
        index,
        isManaged,
        submitted: present,
        start: present,
        proportion: present,
        defaulted: defaultsAmong(present, context.limitRanges),
      };
    }

    const noted = record?.containers.get(container.name);
    const saved = noted?.submitted ?? savedBeforeBoost(pod, container.name);
    const defaulted = occasion.kind === 'replacement' ? noted?.defaulted : undefined;
    const template = isManaged && (!saved || defaulted) ? inTemplate(context, container.name) : undefined;
    const origin =
      saved && defaulted && template
        ? withDefaultsRenewed(saved, defaulted, template, context.limitRanges)
        : (saved ?? template ?? present);
    const submitted = cpuAndMemory(withDefaults(origin, context.limitRanges));
    if (occasion.kind === 'replacement') {
      return { container, role, list, index, isManaged, submitted, start: submitted, proportion: submitted };
    }

    const boost = boostState(pod, vpa, container.name, occasion);
    const { proportion, lasting } = saved
      ? proportionsOf(present, submitted, noted)
      : { proportion: present, lasting: present };
    return {
      container,
      role,
      list,
      index,
      isManaged: isManaged || boost !== undefined,
      submitted,
      start: present,
      granted: isInfeasible ? currentResources(pod, container) : undefined,
      proportion,
      lasting,
      defaulted: noted ? noted.defaulted : defaultsAmong(submitted, context.limitRanges),
      boost,
      kept: occasion.keeps && RESOURCES.filter((resource) => occasion.keeps?.(container, resource)),
    };
  });
}

function inTemplate({ template }: SizingContext, name: string): ResourceRequirements | undefined {
  const place = template && placesOf(template).find(({ container }) => container.name === name);
  return place && (place.container.resources ?? {});
}

function boostState(
  pod: Pod,
  vpa: Vpa,
  name: string,
  { nowMs, endsBoost }: Extract<Occasion, { kind: 'resize' }>,
): Subject['boost'] {
  if (pod.metadata.annotations?.[BOOST_ANNOTATION_PREFIX + name] === undefined) return undefined;
  return endsBoost || nowMs >= (boostEndMs(pod, vpa, name) ?? Infinity) ? 'removed' : 'kept';
}
