import type { Condition } from '../api/index.ts';
import { SETTLED_REASONS } from '../reasons/updater.ts';
import { describeCap, type Cap, type ContainerSizing } from '../sizing/index.ts';
import { hasCappedRequest, remarkableCaps } from './caps.ts';
import { creationObstacle, whyNotCreated } from './creation-failure.ts';
import { describeChanges } from './changes.ts';
import type { Plan } from './plan.ts';
import { isAction, type Obstacle } from './verdict.ts';

export const UPDATER_CONDITION_TYPES = ['Capped', 'HeldByHpa', 'Settled'] as const;

const LONGEST_MESSAGE = 1024;
const MOST_ALIKE = 3;
// Reasons that only say that it is another pod's turn.
const TURN_TAKING: readonly string[] = ['ToleranceReached', 'AwaitingReplacement', 'AwaitingLowerOrdinal'];

export function conditionsOf(plan: Plan): Condition[] {
  const { reason, message } = headlineOf(plan);
  const containers = plan.verdicts.flatMap(({ sizing }) => sizing?.containers ?? []);
  return [
    ...capCondition('Capped', containers, remarkableCaps),
    ...capCondition('HeldByHpa', containers, ({ caps }) => caps.filter((cap) => cap.reason === 'HeldForHpa')),
    {
      type: 'Settled',
      status: reason in SETTLED_REASONS ? 'True' : 'False',
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
    },
  ];
}

/** The one thing that a user should know: what is being done, else what blocks it, else why nothing is due. */
export function headlineOf({
  verdicts,
  standing,
  unreplacedPod,
  backOff,
  target,
  isTargetUnread,
}: Plan): Obstacle {
  const action = verdicts.find(isAction);
  if (action)
    return {
      reason: 'Updating',
      message: `Updating pod ${action.pod.metadata.name} (${describeChanges(action.changes) || action.message}).`,
    };
  if (unreplacedPod)
    return {
      reason: 'Updating',
      message: `Waiting for the replacement of pod ${unreplacedPod}.${whyNotCreated(target)}`,
    };
  const waits = verdicts.filter(({ kind }) => kind === 'wait');
  const wait =
    waits.find(({ reason }) => reason === 'Updating') ??
    waits.find(({ reason }) => !TURN_TAKING.includes(reason)) ??
    waits[0];
  const held = wait ?? standing;
  // A pod that is down at its target size is not due, so no verdict would tell of it.
  const isSymptom = !held || held.reason === 'RolloutInProgress' || TURN_TAKING.includes(held.reason);
  if (backOff?.reason === 'ReplacementNotReady' && isSymptom)
    return { reason: backOff.reason, message: backOff.message + whyNotCreated(target) };
  const down = verdicts.find(({ reason }) => reason === 'PendingAtTarget' || reason === 'OOMNotCured');
  if (down && isSymptom) return down;
  if (held) return held;
  if (verdicts.length === 0 && target?.replicas && target.creationFailure) return creationObstacle(target);
  if (verdicts.length === 0)
    return {
      reason: 'NoPods',
      message: `The VPA has no live pods${target || isTargetUnread ? '' : ', and its target was not found or cannot be read'}.`,
    };
  // Without figures, so that a target that wavers within the threshold costs no write.
  return (
    verdicts.find(({ reason }) => reason !== 'UpToDate') ?? {
      reason: 'UpToDate',
      message: verdicts.some(({ sizing }) => hasCappedRequest(sizing?.containers))
        ? 'Every pod is as near its target as a cap allows: see the condition Capped.'
        : 'Every pod is at or near its target.',
    }
  );
}

function capCondition(
  type: string,
  containers: readonly ContainerSizing[],
  capsOf: (container: ContainerSizing) => Cap[],
): Condition[] {
  const caps = containers.flatMap((each) => capsOf(each).map((cap) => ({ name: each.name, cap })));
  const [first] = caps;
  if (!first) return [];
  // A quota may leave each of hundreds of pods another amount.
  const texts = new Map<string, Set<string>>();
  for (const { name, cap } of caps) {
    const kind = [name, cap.reason, cap.resource, cap.of, cap.by].join();
    texts.set(kind, (texts.get(kind) ?? new Set<string>()).add(`${name}: ${describeCap(cap)}`));
  }
  const lines = [...texts.values()].flatMap((alike) =>
    alike.size > MOST_ALIKE ? [`${[...alike].sort()[0]}, and to other amounts in other pods`] : [...alike],
  );
  return [
    {
      type,
      status: 'True',
      reason: first.cap.reason,
      message: lines.sort().join('; ').slice(0, LONGEST_MESSAGE),
    },
  ];
}
