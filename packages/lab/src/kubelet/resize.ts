import type { ResourceList } from '@snug/core/api';
import { amountOf, readableAmount, RESOURCES } from '@snug/core/units';
import type { Resource } from '@snug/core/units';
import { admitResize } from './allocation.ts';
import type { NodeRoom } from './allocation.ts';
import type { Draft, LiveContainer } from './draft.ts';
import { isBackingOff } from './oom.ts';

const PENDING = 'PodResizePending';
const IN_PROGRESS = 'PodResizeInProgress';

/** Without these fields the API server takes the node for one that cannot resize. */
export function reportResources({ containers }: Draft): void {
  for (const { spec, status } of containers) {
    if (status.resources) continue;
    status.resources = spec.resources ?? {};
    status.allocatedResources = spec.resources?.requests;
  }
}

/** Takes a resize one step on: first the node's room is allocated, then the containers follow. */
export function advanceResize(draft: Draft, room: NodeRoom): void {
  const { containers, pod } = draft;
  const needsRoom = containers.some(
    ({ spec, status }) => differing(spec.resources?.requests, status.allocatedResources).length > 0,
  );
  const verdict = needsRoom ? admitResize(pod, room) : undefined;
  if (verdict && verdict.reason !== 'Fits') {
    if (draft.condition(PENDING)?.reason !== verdict.reason)
      draft.notes.push({ text: 'Cannot resize', ...verdict });
    return setResizeCondition(draft, PENDING, verdict);
  }

  draft.removeCondition(PENDING);
  for (const { spec, status } of containers) status.allocatedResources = spec.resources?.requests;
  const changing = containers.filter((container) => changedResources(container).length > 0);
  if (changing.length === 0) return draft.removeCondition(IN_PROGRESS);
  if (needsRoom || !draft.condition(IN_PROGRESS)) return setResizeCondition(draft, IN_PROGRESS);

  const message = changing.map((container) => limitBelowUsage(container, draft)).find(Boolean);
  if (message) return setResizeCondition(draft, IN_PROGRESS, { reason: 'Error', message });
  for (const container of changing) apply(container, draft);
  draft.removeCondition(IN_PROGRESS);
}

function apply(container: LiveContainer, draft: Draft): void {
  const { spec, status } = container;
  if (status.state?.running && needsRestart(container)) {
    draft.terminate(container, 'Completed', 0);
    draft.restart(container);
  }
  // A new size is worth a try at once.
  if (isBackingOff(status)) draft.restart(container);
  status.resources = spec.resources ?? {};
  draft.notes.push({ text: 'Resized a container', container: spec.name });
}

function limitBelowUsage(container: LiveContainer, { usedMemoryBytes }: Draft): string | undefined {
  const { spec, status } = container;
  const limitBytes = amountOf('memory', spec.resources?.limits?.memory) ?? Infinity;
  const isLowered = limitBytes < (amountOf('memory', status.resources?.limits?.memory) ?? Infinity);
  if (!isLowered || limitBytes >= usedMemoryBytes || !status.state?.running || needsRestart(container))
    return undefined;
  const [used, limit] = [usedMemoryBytes, limitBytes].map((bytes) => readableAmount('memory', bytes));
  return `The new memory limit of container ${spec.name}, ${limit}, is below current usage, ${used}`;
}

function needsRestart(container: LiveContainer): boolean {
  return changedResources(container).some((resource) =>
    container.spec.resizePolicy?.some(
      (policy) => policy.resourceName === resource && policy.restartPolicy === 'RestartContainer',
    ),
  );
}

function changedResources({ spec, status }: LiveContainer): Resource[] {
  return [
    ...differing(spec.resources?.requests, status.resources?.requests),
    ...differing(spec.resources?.limits, status.resources?.limits),
  ];
}

function differing(one: ResourceList | undefined, other: ResourceList | undefined): Resource[] {
  return RESOURCES.filter(
    (resource) => amountOf(resource, one?.[resource]) !== amountOf(resource, other?.[resource]),
  );
}

function setResizeCondition(draft: Draft, type: string, why?: { reason: string; message: string }): void {
  draft.setCondition({ type, status: 'True', observedGeneration: draft.pod.metadata.generation, ...why });
}
