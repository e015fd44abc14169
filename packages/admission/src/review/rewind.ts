import type { Pod, Vpa } from '@snug/core/api';
import { BOOST_ANNOTATION_PREFIX, submittedAgain } from '@snug/core/sizing';
import { annotationPath } from './pod-patch.ts';
import type { PatchOperation } from './protocol.ts';

export interface Rewinding {
  operations: PatchOperation[];
  /** The containers whose CPU limit another webhook has set or removed, which the new patch must leave so. */
  keepingCpuLimit: string[];
}

/**
 * Takes back the webhook's own patch from a pod that it sees a second time, as under `reinvocationPolicy: IfNeeded`.
 * Otherwise that patch would count as submitted, and a boost would be added to a boost. Changes `pod` to match.
 */
export function rewind(pod: Pod, vpa: Vpa): Rewinding {
  const { operations, keepingCpuLimit }: Rewinding = { operations: [], keepingCpuLimit: [] };
  const { annotations = {} } = pod.metadata;
  const drop = (key: string): void => {
    if (Object.hasOwn(annotations, key)) operations.push({ op: 'remove', path: annotationPath(key) });
    delete annotations[key];
  };
  for (const { container, list, index, resources, toSize } of submittedAgain(pod, vpa)) {
    container.resources = toSize;
    operations.push({ op: 'add', path: `/spec/${list}/${index}/resources`, value: resources });
    if (resources.limits?.cpu !== toSize.limits?.cpu) keepingCpuLimit.push(container.name);
    drop(BOOST_ANNOTATION_PREFIX + container.name);
    drop('vpaUpdates');
  }
  return { operations, keepingCpuLimit };
}
