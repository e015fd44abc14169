import { budgetsCovering, isReady, vpaCondition, type PodDisruptionBudget, type Vpa } from '@snug/core/api';
import type { UpdaterReason } from '@snug/core/reasons';
import { holdBack, isAction, planUpdates } from '@snug/core/updates';
import type { Action, Obstacle, UpdateSettings, UpdateSnapshot, Verdict } from '@snug/core/updates';

// What only the acting updater knows, and which actions it holds back. It says so in the VPA's Settled condition.
const UPDATERS_OWN_REASONS: Partial<Record<UpdaterReason, Action['kind'][]>> = {
  AdmissionUnavailable: ['evict', 'surge'],
  AwaitingReplacement: ['evict', 'surge', 'resize'],
  ClusterBusy: ['evict', 'surge'],
  DisruptionBudget: ['evict'],
  DryRun: ['evict', 'surge', 'resize'],
  NewPodFirstImpossible: ['surge'],
  QueueUnavailable: ['evict', 'surge', 'resize'],
  ResizeRefused: ['resize'],
  SizeDenied: ['resize'],
  UpdateFailed: ['evict', 'surge', 'resize'],
  WatchBroken: ['evict', 'surge', 'resize'],
};

const OF_PRESENT_MODE_ONLY: readonly string[] = ['DryRun', 'AwaitingReplacement'];

export interface UpdaterFacts {
  snapshot: UpdateSnapshot;
  settings: UpdateSettings;
  /** The VPA as it is stored, where the snapshot has it in another mode. */
  actual?: Vpa;
}

/** The plan, less the actions that the running updater would not take. */
export function foreseenVerdicts({ snapshot, settings, actual }: UpdaterFacts, nowMs: number): Verdict[] {
  const spend = budgetSpender(snapshot.budgets ?? []);
  return holdBack(planUpdates(snapshot, settings, nowMs), (action) => {
    const own = updatersObstacle(snapshot.vpa, action);
    return own && !(actual && OF_PRESENT_MODE_ONLY.includes(own.reason)) ? own : spend(action);
  }).verdicts;
}

/** Says when the updater's own word casts doubt on the actions shown. */
export function attendanceNotes({ snapshot, actual }: UpdaterFacts, verdicts: readonly Verdict[]): string[] {
  if (!verdicts.some(isAction)) return [];
  const settled = vpaCondition(snapshot.vpa, 'Settled');
  if (!settled)
    return [
      "Snug's updater has not looked at this VPA, so nothing may act on these verdicts. Run `snug doctor`.",
    ];
  if (actual) return [];
  if (settled.reason === 'Updating')
    return ['An update is under way, and the updater may await its outcome before these actions.'];
  return settled.status === 'True'
    ? [
        'Settled does not tell of these actions yet. If that lasts a minute, no updater is at work: run `snug doctor`.',
      ]
    : [];
}

function updatersObstacle(vpa: Vpa, { kind }: Action): Obstacle | undefined {
  const settled = vpaCondition(vpa, 'Settled');
  const reason = settled?.reason as UpdaterReason;
  if (!Object.hasOwn(UPDATERS_OWN_REASONS, reason) || !UPDATERS_OWN_REASONS[reason]?.includes(kind))
    return undefined;
  // The stored message of a dry run is about one pod.
  const message =
    reason === 'DryRun'
      ? `The updater runs with --dry-run. Its verdict would be "${kind}".`
      : settled?.message;
  return { reason, message: message ?? '' };
}

/** The updater plans afresh after each eviction, so it never needs to count them against a budget. */
function budgetSpender(budgets: readonly PodDisruptionBudget[]): (action: Action) => Obstacle | undefined {
  const spent = new Map<PodDisruptionBudget, number>();
  return ({ kind, pod }) => {
    const [budget] = kind === 'evict' && isReady(pod) ? budgetsCovering(pod, budgets) : [];
    if (!budget) return undefined;
    const count = (spent.get(budget) ?? 0) + 1;
    spent.set(budget, count);
    if (count <= Math.max(1, budget.status?.disruptionsAllowed ?? 0)) return undefined;
    const message = `The pods before it use up PodDisruptionBudget ${budget.metadata.name}.`;
    return { reason: 'AwaitingReplacement', message };
  };
}
