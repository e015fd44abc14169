import { USAGE_ANNOTATIONS } from '@snug/core/annotations';
import { awaitsNewPod, type Action, type UpdateSnapshot } from '@snug/core/updates';
import { usageNoteFor } from '@snug/core/usage';

export const USAGE_NOTE = USAGE_ANNOTATIONS.note.key;

/** What the VPA's note must become before this pod goes; null removes it. Undefined when it is right already. */
export function usageNoteChange(
  { pod }: Action,
  { vpa, ownersOf, isSimulated }: UpdateSnapshot,
): string | null | undefined {
  const wanted = isSimulated?.(pod) ? usageNoteFor(pod, ownersOf?.(pod)[0]?.template) : undefined;
  return wanted === vpa.metadata.annotations?.[USAGE_NOTE] ? undefined : (wanted ?? null);
}

/** A VPA has one note, so it cannot change while a replacement that needs it is still to be made. */
export function isUsageNoteInUse(action: Action, snapshot: UpdateSnapshot): boolean {
  const isAwaited = snapshot.memory?.inFlight.some(awaitsNewPod);
  return isAwaited === true && usageNoteChange(action, snapshot) !== undefined;
}
