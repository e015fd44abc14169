import { parseTime } from '@snug/core/api';
import type { ContainerStatus } from '@snug/core/api';
import { amountOf, readableAmount } from '@snug/core/units';
import type { Draft, LiveContainer } from './draft.ts';

const OOM_KILLED = 'OOMKilled';
const BACKING_OFF = 'CrashLoopBackOff';
const SIGKILL_EXIT_CODE = 137;

export function isBackingOff({ state, lastState }: ContainerStatus): boolean {
  return state?.waiting?.reason === BACKING_OFF && lastState?.terminated?.reason === OOM_KILLED;
}

/** Takes each container one step round: running, killed, backing off, running again. */
export function enforceMemoryLimits(draft: Draft, backoffMs: number): void {
  for (const container of draft.containers) {
    const { status } = container;
    if (status.state?.terminated?.reason === OOM_KILLED && isRestarted(container, draft)) {
      status.lastState = status.state;
      status.state = { waiting: { reason: BACKING_OFF } };
    } else if (isBackingOff(status)) {
      const dueMs = (parseTime(status.lastState?.terminated?.finishedAt) ?? 0) + backoffMs;
      if (draft.nowMs >= dueMs) draft.restart(container);
      else draft.wakeAtMs = Math.min(dueMs, draft.wakeAtMs ?? dueMs);
    }
    // One that has just restarted dies in the same step, and so is never seen Ready.
    if (status.state?.running) killIfOverLimit(container, draft);
  }
  const mainContainers = draft.status.containerStatuses ?? [];
  const isOver = draft.containers.every(
    (container) =>
      !mainContainers.includes(container.status) ||
      (container.status.state?.terminated && !isRestarted(container, draft)),
  );
  if (isOver && mainContainers.some(({ state }) => state?.terminated?.reason === OOM_KILLED))
    draft.status.phase = 'Failed';
}

function killIfOverLimit(container: LiveContainer, draft: Draft): void {
  const limit = container.status.resources?.limits?.memory ?? draft.pod.spec.resources?.limits?.memory;
  // To a container runtime, a limit of zero is none.
  const limitBytes = amountOf('memory', limit) || Infinity;
  if (draft.usedMemoryBytes <= limitBytes) return;
  draft.terminate(container, OOM_KILLED, SIGKILL_EXIT_CODE);
  draft.notes.push({
    text: 'OOM-killed a container',
    container: container.spec.name,
    usage: readableAmount('memory', draft.usedMemoryBytes),
    limit: readableAmount('memory', limitBytes),
  });
}

function isRestarted({ spec }: LiveContainer, { pod }: Draft): boolean {
  return (spec.restartPolicy ?? pod.spec.restartPolicy) !== 'Never';
}
