// The annotations of a resize follow in a second call, which a lost answer or a crash leaves out.
// The API server's own account of who wrote each field then tells whether the resize was ours.
import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { isObject, OUR_FIELD_MANAGER, parseTime, type Pod, type ResourceList } from '../api/index.ts';
import { holds, overwrittenContainers, placesOf, readSizingRecord, type Place } from '../sizing/index.ts';
import { RESOURCES } from '../units/index.ts';
import { resizedAtMs, resizeStateOf } from './resize-state.ts';
import type { ContainerResize } from './verdict.ts';

export interface UnmarkedResize {
  atMs: number;
  resizes: ContainerResize[];
}

/** The spec has changed since the last mark, in a way that would be taken for somebody else's doing. */
export function mayLackMark(pod: Pod, nowMs: number): boolean {
  if ((pod.metadata.generation ?? 1) <= markedGeneration(pod)) return false;
  return resizeStateOf(pod, nowMs) !== undefined || overwrittenContainers(pod).length > 0;
}

/** What our resizes left in the spec, unless the record has it all. The pod must have its `managedFields`. */
export function unmarkedResizeOf(pod: Pod, nowMs: number): UnmarkedResize | undefined {
  const write = pod.metadata.managedFields?.find(
    ({ manager, subresource }) => manager === OUR_FIELD_MANAGER && subresource === 'resize',
  );
  if (!write || !mayLackMark(pod, nowMs)) return undefined;
  const resizes = placesOf(pod.spec).map((place) => ownedPartOf(place, write.fieldsV1));
  const record = readSizingRecord(pod);
  const isOnRecord = ({ name, resources }: ContainerResize): boolean =>
    holds(record?.containers.get(name)?.written, resources);
  return resizes.every(isOnRecord) ? undefined : { atMs: parseTime(write.time) ?? nowMs, resizes };
}

/** A mark that names no generation is trusted. */
function markedGeneration(pod: Pod): number {
  if (resizedAtMs(pod) === undefined) return 1;
  return Number(pod.metadata.annotations?.[UPDATER_ANNOTATIONS.resizedGeneration.key]) || Infinity;
}

function ownedPartOf({ container: { name, resources }, list }: Place, fields: unknown): ContainerResize {
  const path = ['f:spec', `f:${list}`, `k:${JSON.stringify({ name })}`, 'f:resources'];
  const ownedOf = (side: 'requests' | 'limits'): ResourceList =>
    Object.fromEntries(
      RESOURCES.flatMap((resource) => {
        const value = resources?.[side]?.[resource];
        const isOwned = hasPath(fields, [...path, `f:${side}`, `f:${resource}`]);
        return isOwned && value !== undefined ? [[resource, value]] : [];
      }),
    );
  return { name, list, resources: { requests: ownedOf('requests'), limits: ownedOf('limits') } };
}

function hasPath(tree: unknown, path: readonly string[]): boolean {
  return path.reduce((node, key) => (isObject(node) ? node[key] : undefined), tree) !== undefined;
}
