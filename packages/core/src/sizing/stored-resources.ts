// Anyone who may edit a pod may edit its annotations, so nothing read from them is trusted to have its shape.
import { isObject, type ResourceList, type ResourceRequirements } from '../api/index.ts';
import { amountOf, RESOURCES } from '../units/index.ts';

export function readResources(value: unknown): ResourceRequirements | undefined {
  return isObject(value) ? { requests: readList(value.requests), limits: readList(value.limits) } : undefined;
}

function readList(value: unknown): ResourceList {
  const list: ResourceList = {};
  for (const resource of RESOURCES) {
    const text = isObject(value) ? value[resource] : undefined;
    if (typeof text === 'string' && amountOf(resource, text) !== undefined) list[resource] = text;
  }
  return list;
}
