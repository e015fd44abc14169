import { modeOf, namespaceOf, type Vpa } from '@snug/core/api';
import { awaitsNewPod, holdBack, isAction, planUpdates, rivalryObstacle, uidOf } from '@snug/core/updates';
import type { Action, Obstacle, Plan, UpdateSettings, UpdateSnapshot } from '@snug/core/updates';
import type { UpdateSources } from '@snug/kube/snapshot';
import type { LostMarks } from './actions/lost-marks.ts';
import { isUsageNoteInUse } from './actions/usage-note.ts';
import type { AdmissionProof, Subject } from './admission-proof.ts';
import type { UpdaterConfig } from './config.ts';
import { RIVALRY_RETRY_MS, type Contests } from './contests.ts';
import type { Ledger } from './ledger.ts';
import { describeAction } from './reporting/events.ts';
import type { Shortlists } from './scheduling/shortlists.ts';
import type { TurnRequest, Turns } from './scheduling/turns.ts';
import type { UsagePatches } from './scheduling/usage-patches.ts';

export interface Review {
  vpa: Vpa;
  snapshot: UpdateSnapshot;
  /** What the pods need and allow. */
  plan: Plan;
  /** The same, less what this process cannot do now. Conditions are made from it. */
  shown: Plan;
  /** The one to carry out next, once it has its turn. */
  next?: Action;
  /** Further resizes that are made in the same turn, if that is one. */
  alongside: Action[];
  /** The one after these, in a workload too large to wait for a whole plan in between. */
  following?: Action;
  nowMs: number;
}

export interface PlannerParts {
  config: UpdaterConfig;
  sources: UpdateSources;
  ledger: Ledger;
  lostMarks?: LostMarks;
  /** Absent where another autoscaler makes room. */
  contests?: Contests;
  proof: AdmissionProof;
  usagePatches: UsagePatches;
  evictionTurns: Turns;
  shortlists: Shortlists;
  queueProblem: () => string | undefined;
  watchProblem: () => string | undefined;
}

/** An eviction of a pod that is itself an awaited replacement adds none. */
export function needsSlot({ kind, pod }: Action, { memory }: UpdateSnapshot): boolean {
  return kind !== 'resize' && !memory?.inFlight.some(({ replacementUid }) => replacementUid === uidOf(pod));
}

export function turnRequestFor(action: Action, snapshot: UpdateSnapshot): TurnRequest {
  return { urgency: action.urgency, needsSlot: needsSlot(action, snapshot) };
}

/** Until a replacement appears, nothing shows whether its eviction was in vain. So only a `share` may be that open. */
function unlessHasty(
  action: Action | undefined,
  { memory }: UpdateSnapshot,
  share: number,
): Action | undefined {
  const unseen = memory?.inFlight.filter(awaitsNewPod) ?? [];
  return unseen.length < share ? action : undefined;
}

/** Plans one VPA from the caches and from what only this process knows. It makes no call. */
export class Planner {
  private readonly settings: UpdateSettings;

  constructor(private readonly parts: PlannerParts) {
    this.settings = parts.config.settings;
  }

  review(key: string): Review | undefined {
    return this.reviewOf(key, 'all');
  }

  /** Enough to act on, but its plan may leave pods out. */
  reviewForTurn(key: string): Review | undefined {
    const { shortlists } = this.parts;
    const brief = shortlists.has(key) ? this.reviewOf(key, 'shortlist') : undefined;
    // Or a whole plan could ask for turns again and again, and each would find nothing to do.
    return brief && (brief.next || shortlists.isUsed(key)) ? brief : this.review(key);
  }

  /** What admission must be proved for, before the VPA's next eviction. */
  subjectOf(key: string): Subject | undefined {
    const review = this.review(key);
    const due =
      review?.plan.verdicts.find((verdict) => isAction(verdict) && verdict.kind !== 'resize') ??
      // Its turn may have come from a sibling whose resize is held back.
      review?.shown.verdicts.find(({ reason }) => reason === 'AdmissionUnavailable');
    return review && due && { vpa: review.vpa, podLabels: due.pod.metadata.labels };
  }

  private reviewOf(key: string, judged: 'all' | 'shortlist'): Review | undefined {
    const { sources, ledger, shortlists } = this.parts;
    const vpa = sources.targets.vpas.get(key);
    if (!vpa) return undefined;
    const nowMs = Date.now();
    const snapshot = sources.snapshotOf(vpa);
    if (judged === 'shortlist') snapshot.judged = shortlists.podsToJudge(key, snapshot.pods);
    if (ledger.has(key) && sources.problem) ledger.prolongDoubts(key, nowMs);
    snapshot.memory = ledger.follow(key, snapshot, nowMs);
    const plan = planUpdates(snapshot, this.settings, nowMs);
    const possible = this.possiblePartOf(plan, key, snapshot, nowMs);
    if (judged === 'all') shortlists.note(key, possible.verdicts);
    const staleness = this.staleness();
    const shown = holdBack(possible, (action) => staleness ?? this.crowding(action, key, snapshot));
    const [next, ...later] = possible.verdicts.filter(isAction);
    const alongside = next?.kind === 'resize' ? this.resizesAlongside(key, vpa, later) : [];
    const following = unlessHasty(later[alongside.length], snapshot, shortlists.shareOf(key));
    return { vpa, snapshot, plan, shown, next, alongside, following, nowMs };
  }

  /** A plan counts its resizes against the tolerance together, but not against a quota or booked room. A turn takes one token. */
  private resizesAlongside(key: string, vpa: Vpa, later: readonly Action[]): Action[] {
    const { config, sources, ledger, shortlists } = this.parts;
    const first = later.slice(0, shortlists.resizesAtOnce(key) - 1);
    const mayJoin = ({ kind, pod }: Action): boolean =>
      kind === 'resize' && ledger.bookedOn(pod.spec.nodeName).length === 0;
    if (first.length === 0 || !first.every(mayJoin)) return [];
    return config.rate.perSecond > 0 || sources.sizing.quotasIn(namespaceOf(vpa)).length > 0 ? [] : first;
  }

  /** Where every action is held back, a second plan gives their turns to the pods that waited for them. */
  private possiblePartOf(plan: Plan, key: string, snapshot: UpdateSnapshot, nowMs: number): Plan {
    const contest = this.parts.contests?.judgeFor(key, nowMs);
    const obstacleTo = (action: Action): Obstacle | undefined =>
      this.obstacleTo(action, key, snapshot, nowMs) ?? contest?.(action);
    const possible = holdBack(plan, obstacleTo);
    if (possible === plan || possible.verdicts.some(isAction)) return possible;
    const holdsEveryPod = this.settings.dryRun || this.parts.queueProblem();
    return holdsEveryPod ? possible : planUpdates(snapshot, this.settings, nowMs, obstacleTo);
  }

  private obstacleTo(
    action: Action,
    key: string,
    snapshot: UpdateSnapshot,
    nowMs: number,
  ): Obstacle | undefined {
    const { proof, usagePatches, lostMarks, queueProblem } = this.parts;
    if (this.settings.dryRun) {
      return {
        reason: 'DryRun',
        message: `In mode ${modeOf(snapshot.vpa)}, Snug would ${describeAction(action, 'verb')}.`,
      };
    }
    const problem = queueProblem();
    if (problem) return { reason: 'QueueUnavailable', message: `The updater is paused. ${problem}.` };
    const unmarked = lostMarks?.obstacleTo(action.pod, nowMs);
    if (unmarked) return unmarked;
    if (action.kind === 'resize') return this.rivalry(action, nowMs);
    const doubt = proof.problemOf(key);
    if (doubt)
      return {
        reason: 'AdmissionUnavailable',
        message: `Nothing is evicted while admission is unproved. ${doubt}`,
      };
    if (isUsageNoteInUse(action, snapshot)) {
      return {
        reason: 'AwaitingReplacement',
        message: "The previous pod's replacement must inherit its usage first.",
      };
    }
    return usagePatches.obstacleFor(key, nowMs) ?? this.rivalry(action, nowMs);
  }

  private rivalry(action: Action, nowMs: number): Obstacle | undefined {
    const { sources, ledger } = this.parts;
    const namespace = namespaceOf(action.pod);
    const quotas = sources.sizing.quotasIn(namespace);
    const countingQuotas = action.kind === 'surge' ? sources.sizing.countingQuotasIn(namespace) : [];
    const obstacle = rivalryObstacle(action, {
      quotas,
      countingQuotas,
      awaited: quotas.length + countingQuotas.length > 0 ? ledger.awaitedIn(namespace) : [],
      fit: sources.fit.snapshot,
      booked: action.kind === 'resize' ? ledger.bookedOn(action.pod.spec.nodeName) : [],
    });
    return obstacle && { ...obstacle, untilMs: nowMs + RIVALRY_RETRY_MS };
  }

  private staleness(): Obstacle | undefined {
    const problem = this.parts.watchProblem();
    return problem ? { reason: 'WatchBroken', message: `The updater is paused. ${problem}` } : undefined;
  }

  private crowding(action: Action, key: string, snapshot: UpdateSnapshot): Obstacle | undefined {
    const { evictionTurns, config } = this.parts;
    if (!needsSlot(action, snapshot) || evictionTurns.isGranted(key) || evictionTurns.hasFreeSlot)
      return undefined;
    return {
      reason: 'ClusterBusy',
      message: `${config.maxPendingReplacements} evicted pods in the cluster await a Ready replacement. The most starved go next.`,
    };
  }
}
