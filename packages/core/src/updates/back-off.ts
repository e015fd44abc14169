import { isLive, isReady, type Pod, type Vpa } from '../api/index.ts';
import { backOffOf, type BackOff, type Failure } from '../holds/index.ts';
import { observedContainers, overwrittenContainers } from '../sizing/index.ts';
import { DAY_MS, SECOND_MS } from '../units/index.ts';
import { sizeFor } from './assess.ts';
import { needOf } from './need.ts';
import { createdMs, isAsCreated, isAvailable } from './pod-state.ts';
import type { UpdateSettings } from './settings.ts';
import type { Situation, UpdateSnapshot } from './snapshot.ts';

const LONGEST_BACK_OFF_MS = DAY_MS;
const SECOND_CHANCE_MS = 5 * SECOND_MS;

/** What a VPA's live pods show of how its replacements fare. */
interface Evidence {
  /** Those created in the latest second. */
  newest: Pod[];
  newestMs: number;
  isAllReady: boolean;
  /** An overwritten pod is its own evidence, which outlives a restart and can spare even the first eviction. */
  overwritten: Failure | undefined;
}

/** The stored back-off, renewed by a fresh failure or lifted by a pod that turned out well. */
export function currentBackOff(
  snapshot: UpdateSnapshot,
  settings: UpdateSettings,
  nowMs: number,
): BackOff | undefined {
  const situation = { snapshot, settings, backOff: undefined, nowMs };
  const noted = notedBackOff(snapshot.vpa);
  const evidence = evidenceIn(situation, noted?.livePods);
  // Only the overwritten containers are left to hold back.
  const isDownNoMore = noted?.reason === 'ReplacementNotReady' && evidence.isAllReady;
  const stored = isDownNoMore ? { ...noted, ...evidence.overwritten } : noted;
  const failure = snapshot.memory?.failure;
  if (failure) return afterFailure(stored, failure, situation);
  if (evidence.overwritten) return afterOverwrite(stored, evidence.overwritten, evidence.newestMs, situation);
  const isOver = !stored || nowMs >= forgottenAtMs(stored) || hasRecovered(stored, evidence, situation);
  return isOver ? undefined : stored;
}

/** While a VPA updates nothing, as for a moment in mode Off, the cause of its failure may well remain. */
export function restingBackOff(vpa: Vpa, nowMs: number): BackOff | undefined {
  const noted = notedBackOff(vpa);
  return noted && nowMs < forgottenAtMs(noted) ? noted : undefined;
}

/** A back-off is kept past its wait, to count the failures in a row. */
export function forgottenAtMs({ untilMs }: BackOff): number {
  return untilMs + LONGEST_BACK_OFF_MS;
}

function evidenceIn(situation: Situation, podsBefore?: number): Evidence {
  const { pods, target, isTargetUnread } = situation.snapshot;
  const live = pods.filter(isLive);
  const timesMs = live.map(createdMs);
  const newestMs = timesMs.reduce((a, b) => Math.max(a, b), 0);
  const newest = live.filter((_, index) => timesMs[index] === newestMs);
  // Pods without a known target are those of a kind that Snug may not read.
  const replicas = target?.replicas ?? (target || isTargetUnread || live.length > 0 ? (podsBefore ?? 1) : 0);
  const isAllReady =
    live.length >= replicas && live.every((pod) => isAvailable(pod, situation)) && !target?.rollingOut;
  return { newest, newestMs, isAllReady, overwritten: newest.map(overwriteAtCreation).find(Boolean) };
}

function notedBackOff(vpa: Vpa): BackOff | undefined {
  const stored = backOffOf(vpa);
  return stored?.targetName === undefined || stored.targetName === vpa.spec.targetRef?.name
    ? stored
    : undefined;
}

function afterFailure(stored: BackOff | undefined, failure: Failure, situation: Situation): BackOff {
  const { nowMs } = situation;
  // That back-off spares the pods that are down, which another failure shows to be in vain.
  if (stored?.reason === 'ReplacementNotReady' && failure.reason !== stored.reason) {
    // A webhook that was missed keeps its quick second chance.
    return renew(failure.containers && stored, failure, nowMs, situation);
  }
  // A failure stays in memory until its write is answered, which can take longer than the back-off.
  const failedAtMs = situation.snapshot.memory?.failedAtMs ?? Infinity;
  const isCovered = stored && (nowMs < stored.untilMs || failedAtMs <= stored.sinceMs);
  return isCovered ? widen(stored, failure) : renew(stored, failure, nowMs, situation);
}

function afterOverwrite(
  stored: BackOff | undefined,
  overwrite: Failure,
  atMs: number,
  situation: Situation,
): BackOff | undefined {
  const { nowMs } = situation;
  if (stored && nowMs < stored.untilMs) return widen(stored, overwrite);
  const renewed = renew(stored, overwrite, atMs, situation);
  // Creation times are in whole seconds.
  const isNews = !stored || atMs >= stored.untilMs - SECOND_MS;
  return isNews && nowMs < renewed.untilMs ? renewed : stored;
}

function hasRecovered({ reason, sinceMs }: BackOff, evidence: Evidence, situation: Situation): boolean {
  if (reason === 'ReplacementNotReady') return evidence.isAllReady;
  // A resize, as at the end of a boost, erases the signs of an overwrite.
  const isInDoubt = (pod: Pod): boolean =>
    reason === 'ReplacementUnchanged' || (reason === 'PatchOverwritten' && !isAsCreated(pod));
  const cameOutRight = (pod: Pod): boolean =>
    observedContainers(pod) !== undefined &&
    isReady(pod) &&
    (!isInDoubt(pod) || !needOf(pod, sizeFor(pod, { kind: 'replacement' }, situation), situation).isDue);
  return evidence.newestMs > sinceMs && evidence.newest.every(cameOutRight);
}

/** After a resize, the spec differs from what admission wrote for a good reason. */
export function overwriteAtCreation(pod: Pod): Failure | undefined {
  return isAsCreated(pod) ? overwriteOf(pod) : undefined;
}

export function overwriteOf(pod: Pod): Failure | undefined {
  const { name } = pod.metadata;
  const containers = overwrittenContainers(pod);
  if (containers.length === 0) return undefined;
  return {
    reason: 'PatchOverwritten',
    message: `Something, probably another webhook, overwrote the resources of container ${containers.join(' and ')} in pod ${name} after admission had set them.`,
    containers,
  };
}

/** A failure during a back-off adds to what is held back, and not to its length. */
function widen(stored: BackOff, failure: Failure): BackOff {
  const held = stored.containers;
  if (!held || failure.containers?.every((name) => held.includes(name))) return stored;
  const containers = failure.containers && [...new Set([...held, ...failure.containers])];
  return { ...stored, ...failure, containers };
}

function renew(
  stored: BackOff | undefined,
  failure: Failure,
  sinceMs: number,
  { snapshot, settings }: Situation,
): BackOff {
  const failures = (stored?.failures ?? 0) + 1;
  // Admission may have been restarting, or a moment behind. The canary guards the second try.
  const mayBePassing =
    settings.proveAdmission &&
    (failure.reason === 'WebhookMissed' || failure.reason === 'ReplacementUnchanged');
  const doublings = failures - (mayBePassing ? 2 : 1);
  const lengthMs =
    doublings < 0
      ? Math.min(SECOND_CHANCE_MS, settings.backOffMs)
      : Math.min(settings.backOffMs * 2 ** doublings, Math.max(LONGEST_BACK_OFF_MS, settings.backOffMs));
  return {
    ...failure,
    failures,
    sinceMs,
    untilMs: sinceMs + lengthMs,
    targetName: snapshot.vpa.spec.targetRef?.name,
  };
}
