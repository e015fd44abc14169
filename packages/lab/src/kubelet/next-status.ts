import { containerStatus } from '@snug/core/api';
import type { Pod } from '@snug/core/api';
import type { NodeRoom } from './allocation.ts';
import { Draft } from './draft.ts';
import type { Note, ReportedStatus } from './draft.ts';
import { enforceMemoryLimits } from './oom.ts';
import { advanceResize, reportResources } from './resize.ts';

export interface KubeletStep {
  /** Undefined when the pod's status is right as it is. */
  status: ReportedStatus | undefined;
  notes: Note[];
  wakeAtMs: number | undefined;
}

/** What a kubelet would report next of a running pod. All that it remembers is in the pod. */
export function nextStatus(pod: Pod, room: NodeRoom, nowMs: number, backoffMs: number): KubeletStep {
  const draft = new Draft(pod, nowMs);
  reportResources(draft);
  advanceResize(draft, room);
  enforceMemoryLimits(draft, backoffMs);
  reportReadiness(draft);
  draft.status.observedGeneration = pod.metadata.generation;
  const { status, notes, wakeAtMs } = draft;
  return {
    status: JSON.stringify(status) === JSON.stringify(pod.status) ? undefined : status,
    notes,
    wakeAtMs,
  };
}

/** Only after a change of ours, so that a pod which someone made unready by hand stays so. */
function reportReadiness(draft: Draft): void {
  const { containers, pod } = draft;
  if (containers.every(({ status }) => status.ready === containerStatus(pod, status.name)?.ready)) return;
  const isReady = containers.every(({ status }) => status.ready);
  for (const type of ['ContainersReady', 'Ready']) {
    draft.setCondition(
      isReady ? { type, status: 'True' } : { type, status: 'False', reason: 'ContainersNotReady' },
    );
  }
}
