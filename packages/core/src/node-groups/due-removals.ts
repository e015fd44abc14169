import { readableDuration } from '../units/index.ts';
import { isInService } from './node-state.ts';
import type { NodeVerdict } from './scale-down.ts';
import { optionsOf } from './settings.ts';
import type { Situation } from './situation.ts';

/** The unneeded nodes whose removal starts now. Adds to the others' messages what they wait for. */
export function dueRemovals(
  verdicts: NodeVerdict[],
  situation: Situation,
  isGrowing: boolean,
): NodeVerdict[] {
  const { settings, nowMs, unneededSinceMs, removals } = situation;
  let removalSlots = settings.maxParallelRemovals - removals.size;
  let drainSlots =
    settings.maxParallelDrains - [...removals.values()].filter((each) => each.needsDrain).length;

  const waitOf = ({ host, group, needsDrain }: NodeVerdict): string | undefined => {
    const { unneededMs, unreadyMs } = optionsOf(group, settings);
    const waitMs = isInService(host.node, settings) ? unneededMs : unreadyMs;
    if (nowMs - (unneededSinceMs.get(host.name) ?? nowMs) < waitMs) {
      return `it goes once that has lasted ${readableDuration(waitMs)}`;
    }
    if (group.removalHold) return group.removalHold;
    if (isGrowing && !settings.delaysAreLocal) return 'the cluster is growing';
    return removalSlots < 1 || (needsDrain && drainSlots < 1) ? 'other removals come first' : undefined;
  };

  const due: NodeVerdict[] = [];
  for (const verdict of verdicts.filter(({ reason }) => reason === 'NodeUnneeded')) {
    const wait = waitOf(verdict);
    if (wait) {
      verdict.message += `; ${wait}`;
      continue;
    }
    due.push(verdict);
    removalSlots--;
    if (verdict.needsDrain) drainSlots--;
  }
  return due;
}
