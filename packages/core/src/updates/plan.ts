import { isLive, isReady, type Pod, type Workload } from '../api/index.ts';
import { userHoldOf, type BackOff } from '../holds/index.ts';
import { assess, modeObstacle, type Assessment } from './assess.ts';
import { currentBackOff, restingBackOff } from './back-off.ts';
import { cutsFirst } from './cuts-first.ts';
import { decide } from './decide.ts';
import { growthOf } from './only-growth.ts';
import { uidOf } from './pod-state.ts';
import { ReplicaGroup } from './replica-group.ts';
import type { UpdateSettings } from './settings.ts';
import { bySiblings, groupKeyOf } from './siblings.ts';
import type { Situation, UpdateSnapshot } from './snapshot.ts';
import { sparingCpu } from './spare-cpu.ts';
import { sparingRestart } from './spare-restart.ts';
import { isAction, type Action, type Obstacle, type Verdict } from './verdict.ts';

export interface Plan {
  /** One for each live pod that is judged, the most urgent first. Its evictions may count on the same room or budget: carry out one, then plan afresh. */
  verdicts: Verdict[];
  /** What holds for the VPA as a whole, whatever its pods need. */
  standing?: Obstacle;
  /** The name of an evicted pod whose replacement has not appeared, and so has no verdict. */
  unreplacedPod?: string;
  /** The back-off that the VPA should carry now. */
  backOff?: BackOff;
  /** The VPA's target, unless it was not found or cannot be read. */
  target?: Workload;
  isTargetUnread?: boolean;
}

type ObstacleTo = (action: Action) => Obstacle | undefined;

/** An action that `obstacleTo` holds back becomes a wait, and leaves its turn to a sibling. */
export function planUpdates(
  snapshot: UpdateSnapshot,
  settings: UpdateSettings,
  nowMs: number,
  obstacleTo?: ObstacleTo,
): Plan {
  const { vpa, pods, judged = pods, overruledBy, target, isTargetUnread } = snapshot;
  const idle = modeObstacle(vpa, settings);
  const hold = userHoldOf(vpa, nowMs);
  const backOff = idle ? restingBackOff(vpa, nowMs) : currentBackOff(snapshot, settings, nowMs);
  const situation: Situation = { snapshot, settings, backOff, nowMs };

  const assessments = judged.filter(isLive).map((pod) => assess(pod, situation, hold));
  assessments.sort(
    (a, b) => urgencyOf(b) - urgencyOf(a) || (a.pod.metadata.name < b.pod.metadata.name ? -1 : 1),
  );
  const isOnTrial = (pod: Pod): boolean =>
    snapshot.memory?.inFlight.some(
      ({ replacementUid, availableAtMs }) => availableAtMs && replacementUid === uidOf(pod),
    ) ?? false;
  const isProven = assessments.some(
    ({ pod, need }) => need.reason === 'UpToDate' && isReady(pod) && !isOnTrial(pod),
  );
  const siblings = bySiblings(pods);
  const groups = new Map<string, ReplicaGroup>();
  const groupOf = (pod: Pod): ReplicaGroup => {
    const key = groupKeyOf(pod);
    const others = (): Pod[] => siblings.get(key)?.filter((other) => other !== pod) ?? [];
    const group = groups.get(key) ?? new ReplicaGroup([pod, ...others()], situation);
    groups.set(key, group);
    return group;
  };

  const judge = (assessment: Assessment, group: ReplicaGroup): Verdict => {
    const { pod, sizing, need } = assessment;
    const decision = decide(assessment, { group, hold, isProven }, situation);
    return { sizing, ...decision, pod, changes: need.changes, urgency: urgencyOf(assessment) };
  };
  const verdictOf = (whole: Assessment, group: ReplicaGroup): Verdict => {
    const { lesserResize } = whole;
    const assessment = lesserResize ? whole : narrowed(whole, group, situation);
    const verdict = judge(assessment, group);
    if (isAction(verdict)) return verdict;
    // While the whole change has to wait, a resize does what it can.
    const growth = lesserResize ? undefined : growthOf(assessment, verdict, group, situation);
    const lesser = lesserResize ? verdictOf(lesserResize, group) : growth && judge(growth, group);
    return lesser?.kind === 'resize' ? lesser : verdict;
  };

  const verdicts = assessments.map((assessment): Verdict => {
    const group = groupOf(assessment.pod);
    const verdict = unlessHeld(verdictOf(assessment, group), obstacleTo);
    if (isAction(verdict)) group.disrupt(assessment.pod);
    return verdict;
  });

  const overruled: Obstacle | undefined =
    overruledBy === undefined || idle?.reason === 'ModeOff'
      ? undefined
      : {
          reason: 'Overruled',
          message: `VPA ${overruledBy} controls the same pods, and wins. Delete one of the two.`,
        };
  const lastingHold = hold?.reason === 'OutsideChangeWindow' ? undefined : hold;
  const unreplacedPod = snapshot.memory?.inFlight.find(
    ({ kind, replacementUid, doubtfulSinceMs }) => kind === 'evict' && !replacementUid && !doubtfulSinceMs,
  )?.podName;
  return {
    verdicts,
    standing: overruled ?? idle ?? lastingHold,
    unreplacedPod,
    backOff,
    target,
    isTargetUnread,
  };
}

/** Turns actions into waits, for what only the acting updater knows: its queue, the canary, its cap. */
export function holdBack(plan: Plan, obstacleTo: ObstacleTo): Plan {
  const verdicts = plan.verdicts.map((verdict) => unlessHeld(verdict, obstacleTo));
  return verdicts.some((verdict, index) => verdict !== plan.verdicts[index]) ? { ...plan, verdicts } : plan;
}

function unlessHeld(verdict: Verdict, obstacleTo: ObstacleTo | undefined): Verdict {
  const obstacle = isAction(verdict) ? obstacleTo?.(verdict) : undefined;
  if (!obstacle) return verdict;
  const { pod, sizing, changes, urgency } = verdict;
  return { kind: 'wait', ...obstacle, pod, sizing, changes, urgency };
}

/** The next moment at which time alone changes the plan. */
export function nextChangeMs({ verdicts, standing }: Plan, nowMs: number): number | undefined {
  let soonestMs = Infinity;
  for (const { untilMs = Infinity } of standing ? [standing, ...verdicts] : verdicts) {
    if (untilMs > nowMs) soonestMs = Math.min(soonestMs, untilMs);
  }
  return Number.isFinite(soonestMs) ? soonestMs : undefined;
}

/** The part of a resize that can be had now. */
function narrowed(whole: Assessment, group: ReplicaGroup, situation: Situation): Assessment {
  return cutsFirst(sparingCpu(sparingRestart(whole, group, situation), situation), situation);
}

function urgencyOf({ need }: Assessment): number {
  return need.isDue ? need.urgency : 0;
}
