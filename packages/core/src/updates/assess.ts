import {
  formatTime,
  modeOf,
  restartsToResize,
  vpaCondition,
  type Container,
  type Pod,
  type Vpa,
} from '../api/index.ts';
import { hasOptedOut, type UserHold } from '../holds/index.ts';
import { boostedContainers, boostEndMs, sizePod, type Occasion, type PodSizing } from '../sizing/index.ts';
import { changesOf, raisesRequest } from './changes.ts';
import { pastFilledResources } from './filled-resources.ts';
import { curesOomKill, needOf, type Need } from './need.ts';
import { hasWorkToLose, lastOomKill, runsToCompletion } from './pod-state.ts';
import { restartsOnResize } from './resize-state.ts';
import type { UpdateSettings } from './settings.ts';
import type { Situation } from './snapshot.ts';
import { boostGivenUpMs, unlessStranded } from './stranded.ts';
import { unlessUncured } from './uncured-kill.ts';
import type { Change, Obstacle } from './verdict.ts';

// Between growth and a rescue: a boost holds on to CPU that others may be waiting for.
const UNBOOST_URGENCY = 2.999;

export interface Assessment {
  pod: Pod;
  sizing?: PodSizing;
  need: Need;
  /** Where the mode resizes in place, but only a new pod can have this size: what a resize could do. */
  lesserResize?: Assessment;
}

/** Why this VPA's recommendation is not applied to running pods at all. */
export function modeObstacle(vpa: Vpa, { gates }: UpdateSettings): Obstacle | undefined {
  const mode = modeOf(vpa);
  if (mode === 'Off') return { reason: 'ModeOff', message: 'Snug only recommends, and changes no pod.' };
  if (mode === 'Initial') return { reason: 'ModeInitial', message: 'Only new pods are sized.' };
  if (mode === 'InPlace' && !gates.InPlace) {
    return { reason: 'InPlaceGateOff', message: 'Start the updater with --feature-gates=InPlace=true.' };
  }
  if (vpa.status?.recommendation?.containerRecommendations?.length) return undefined;
  const recommender = vpa.spec.recommenders?.[0]?.name ?? 'default';
  const cause = whyUnrecommended(vpa);
  return {
    reason: 'AwaitingRecommendation',
    message: `Recommender "${recommender}" has given no recommendation.${cause ? ` ${cause}` : ''}`,
  };
}

function whyUnrecommended(vpa: Vpa): string | undefined {
  const unsupported = vpaCondition(vpa, 'ConfigUnsupported');
  if (unsupported?.status === 'True') return unsupported.message;
  const provided = vpaCondition(vpa, 'RecommendationProvided');
  return provided?.reason === 'NothingControlled' ? provided.message : undefined;
}

export function resizesInPlace(vpa: Vpa): boolean {
  return modeOf(vpa) === 'InPlace' || modeOf(vpa) === 'InPlaceOrRecreate';
}

/** A pod without a node loses nothing by an eviction, and the fit check then says whether it helps. */
export function skipsResize(pod: Pod, vpa: Vpa): boolean {
  return modeOf(vpa) === 'InPlaceOrRecreate' && !pod.spec.nodeName && !runsToCompletion(pod);
}

export function sizeFor(
  pod: Pod,
  occasion: Occasion,
  situation: Situation,
  vpa = situation.snapshot.vpa,
): PodSizing {
  const context = situation.snapshot.sizingContextOf?.(pod) ?? { gates: situation.settings.gates };
  return sizePod(pod, vpa, context, occasion);
}

/** Sizes one pod and finds whether it is due. */
export function assess(pod: Pod, situation: Situation, hold: UserHold | undefined): Assessment {
  const { snapshot, settings, nowMs } = situation;
  if (hasOptedOut(pod)) {
    return leftAlone(pod, {
      reason: 'PodOptedOut',
      message: `Pod ${pod.metadata.name} has snug.vpa/skip-updates.`,
    });
  }
  const idle = modeObstacle(snapshot.vpa, settings);
  const boost = boostedContainers(pod).length > 0 ? assessBoost(pod, situation, hold) : undefined;
  if (boost?.need.isDue) return boost;
  if (idle) return boost ?? leftAlone(pod, idle);

  const occasion: Occasion =
    resizesInPlace(snapshot.vpa) && !skipsResize(pod, snapshot.vpa)
      ? { kind: 'resize', nowMs }
      : { kind: 'replacement' };
  const sizing = sparingJobsWork(pod, occasion, situation);
  const need = unlessUncured(pod, sizing, needOf(pod, sizing, situation), situation);
  const asIs = { pod, sizing, need: unlessStranded(pod, need, situation) };
  const asNewPod = occasion.kind === 'resize' && pastFilledResources(asIs, situation);
  const assessment = asNewPod ? { pod, ...asNewPod, lesserResize: asIs } : asIs;
  return boost && !goesBeforeBoost(pod, assessment.need) ? boost : assessment;
}

/** A pod that never becomes Ready keeps its boost for ever, so its cure cannot wait for the boost to end. */
function goesBeforeBoost(pod: Pod, { reason, isDue, changes }: Need): boolean {
  if (reason === 'OutOfMemory' || reason === 'Unschedulable' || reason === 'OOMNotCured') return true;
  const feedsKilled = (change: Change): boolean =>
    change.resource === 'memory' &&
    raisesRequest(change) &&
    lastOomKill(pod, change.container)?.isDown === true;
  return isDue && changes.some(feedsKilled);
}

/** Leaves out the changes that would restart a Job's healthy container, if the rest is still due. */
function sparingJobsWork(pod: Pod, occasion: Occasion, situation: Situation): PodSizing {
  const whole = sizeFor(pod, occasion, situation);
  const restarts = hasWorkToLose(pod) && restartsOnResize(pod, changesOf(whole.containers));
  if (occasion.kind !== 'resize' || !restarts) return whole;
  const killed = whole.containers
    .filter((each) => curesOomKill(pod, each, situation))
    .map(({ name }) => name);
  const keeps = (container: Container, resource: string): boolean =>
    restartsToResize(container, resource) && !killed.includes(container.name);
  const harmless = sizeFor(pod, { ...occasion, keeps }, situation);
  return needOf(pod, harmless, situation).isDue ? harmless : whole;
}

function assessBoost(pod: Pod, situation: Situation, hold: UserHold | undefined): Assessment {
  const { snapshot, nowMs } = situation;
  const { vpa } = snapshot;
  const boosted = boostedContainers(pod);
  const givenUpMs = boostGivenUpMs(pod, situation);
  const untilMs = givenUpMs ?? Math.min(...boosted.map((name) => boostEndMs(pod, vpa, name) ?? Infinity));
  if (nowMs < untilMs) {
    const isKnown = Number.isFinite(untilMs);
    const state = givenUpMs === undefined ? '' : ' finds no room, and';
    const message = `Pod ${pod.metadata.name}${state} keeps its startup boost until ${isKnown ? formatTime(untilMs) : 'it is Ready and its durationSeconds have passed'}.`;
    return leftAlone(pod, { reason: 'Boosted', message, untilMs: isKnown ? untilMs : undefined });
  }
  const withoutRecommendation = { ...vpa, status: undefined };
  const sizing = sizeFor(
    pod,
    // Any other change could restart a container, or be deferred and hold the boost in place.
    {
      kind: 'resize',
      nowMs,
      endsBoost: givenUpMs !== undefined,
      keeps: ({ name }, resource) => resource !== 'cpu' || !boosted.includes(name),
    },
    situation,
    hold?.reason === 'Learning' ? withoutRecommendation : vpa,
  );
  const changes = changesOf(sizing.containers);
  return { pod, sizing, need: { isDue: true, reason: 'BoostEnded', changes, urgency: UNBOOST_URGENCY } };
}

function leftAlone(pod: Pod, why: Obstacle): Assessment {
  return { pod, need: { isDue: false, changes: [], ...why } };
}
