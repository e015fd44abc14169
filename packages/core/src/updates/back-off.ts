import { UPDATER_ANNOTATIONS } from '../annotations/index.ts';
import { isReady, type Pod } from '../api/index.ts';
import { backOffOf, type BackOff, type Failure } from '../holds/index.ts';
import { observedContainers, overwrittenContainers } from '../sizing/index.ts';
import { DAY_MS, SECOND_MS } from '../units/index.ts';
import { createdMs, isLive } from './pod-state.ts';
import type { UpdateSettings } from './settings.ts';
import type { UpdateSnapshot } from './snapshot.ts';

const LONGEST_BACK_OFF_MS = DAY_MS;
const SECOND_CHANCE_MS = 5 * SECOND_MS;

/** The stored back-off, renewed by a fresh failure or lifted by a pod that turned out well. */
export function currentBackOff(
  snapshot: UpdateSnapshot,
  settings: UpdateSettings,
  nowMs: number,
): BackOff | undefined {
  const stored = backOffOf(snapshot.vpa);
  const live = snapshot.pods.filter(isLive);
  const newestMs = live.reduce((latestMs, pod) => Math.max(latestMs, createdMs(pod)), 0);
  const newest = live.filter((pod) => createdMs(pod) === newestMs);

  // The pod is the evidence, so this needs no memory of an eviction, and can spare even the first.
  const overwritten = newest.map(overwriteOf).find((failure) => failure !== undefined);
  if (overwritten) {
    const isNews = stored?.reason === 'PatchOverwritten' ? newestMs >= stored.untilMs - SECOND_MS : true;
    const renewed = isNews ? renew(stored, overwritten, newestMs, settings) : stored;
    return renewed && nowMs < renewed.untilMs ? renewed : stored;
  }
  const failure = snapshot.memory?.failure;
  if (failure && (!stored || nowMs >= stored.untilMs)) return renew(stored, failure, nowMs, settings);
  if (!stored || nowMs >= stored.untilMs + LONGEST_BACK_OFF_MS) return undefined;
  const hasRecovered =
    stored.reason === 'ReplacementNotReady'
      ? live.length >= (snapshot.target?.replicas ?? 1) && live.every(isReady)
      : !failure &&
        newestMs > stored.sinceMs &&
        newest.every((pod) => observedContainers(pod) && isReady(pod));
  return hasRecovered ? undefined : stored;
}

function overwriteOf(pod: Pod): Failure | undefined {
  // After a resize, the spec differs from what admission wrote for a good reason.
  const { generation = 1, annotations, name } = pod.metadata;
  if (generation > 1 || annotations?.[UPDATER_ANNOTATIONS.inPlaceUpdated.key]) return undefined;
  const containers = overwrittenContainers(pod);
  if (containers.length === 0) return undefined;
  return {
    reason: 'PatchOverwritten',
    message: `Something, probably another webhook, overwrote the resources of container ${containers.join(' and ')} in pod ${name} after admission had set them.`,
    containers,
  };
}

function renew(
  stored: BackOff | undefined,
  failure: Failure,
  sinceMs: number,
  settings: UpdateSettings,
): BackOff {
  const failures = stored?.reason === failure.reason ? stored.failures + 1 : 1;
  // Admission may have been restarting, or a moment behind. The canary guards the second try.
  const mayBePassing =
    settings.proveAdmission &&
    (failure.reason === 'WebhookMissed' || failure.reason === 'ReplacementUnchanged');
  const doublings = failures - (mayBePassing ? 2 : 1);
  const lengthMs =
    doublings < 0
      ? Math.min(SECOND_CHANCE_MS, settings.backOffMs)
      : Math.min(settings.backOffMs * 2 ** doublings, Math.max(LONGEST_BACK_OFF_MS, settings.backOffMs));
  return { ...failure, failures, sinceMs, untilMs: sinceMs + lengthMs };
}
