import { vpaCondition, type Vpa } from '@snug/core/api';
import type { UpdaterReason } from '@snug/core/reasons';
import type { RowView } from '../views.ts';

// Not settled, and not blocked either: the change is on its way.
const UNDER_WAY: readonly UpdaterReason[] = [
  'Updating',
  'AwaitingRecommendation',
  'AwaitingReplacement',
  'ResizeInProgress',
  'ResizeAwaitsContainer',
  'ReadingTarget',
  'RolloutInProgress',
];

/** What blocks an update, else a lack of usage, since "up to date" would then speak of old figures. */
export function stateOf(vpa: Vpa): RowView['state'] {
  const { status, reason, message = '' } = vpaCondition(vpa, 'Settled') ?? {};
  const isBlocked = status === 'False' && !UNDER_WAY.some((each) => each === reason);
  const lack = vpaCondition(vpa, 'UsageUnavailable');
  if (!isBlocked && lack?.status === 'True' && lack.reason)
    return { reason: lack.reason, message: lack.message ?? '', isBlocked: true };
  return reason ? { reason, message, isBlocked } : undefined;
}
