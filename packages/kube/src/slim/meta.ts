import {
  controllerOf,
  type Condition,
  type KubeObject,
  type ObjectMeta,
  type StringMap,
} from '@snug/core/api';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A copy with only those of the named fields that are set. */
export function pick<T extends object, Key extends keyof T>(source: T, keys: readonly Key[]): Pick<T, Key> {
  const copy = {} as Pick<T, Key>;
  for (const key of keys) if (source[key] != null) copy[key] = source[key];
  return copy;
}

export function slimAnnotations(annotations: StringMap | undefined): StringMap | undefined {
  if (!annotations?.[LAST_APPLIED]) return annotations;
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => key !== LAST_APPLIED));
}

/** Drops `managedFields`, kubectl's copy of the object, and every owner but the controller. */
export function slimMeta(object: KubeObject): ObjectMeta {
  const raw = object.metadata;
  const controller = controllerOf(object);
  const meta: ObjectMeta = {
    name: raw.name,
    namespace: raw.namespace,
    uid: raw.uid,
    resourceVersion: raw.resourceVersion,
    generation: raw.generation,
    creationTimestamp: raw.creationTimestamp,
    labels: raw.labels,
    annotations: slimAnnotations(raw.annotations),
    ownerReferences: controller && [controller],
  };
  if (raw.deletionTimestamp)
    Object.assign(meta, pick(raw, ['deletionTimestamp', 'deletionGracePeriodSeconds']));
  return meta;
}

export function slimCondition(condition: Condition): Condition {
  return pick(condition, ['type', 'status', 'lastTransitionTime', 'reason', 'message']);
}
