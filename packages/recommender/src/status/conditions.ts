import { containerStatus, controlledResources, formatTime, policyFor, type Condition } from '@snug/core/api';
import { MINUTE_MS, type Resource } from '@snug/core/units';
import { lasting } from '../history/interruption.ts';
import type { Subject } from '../tracking/subject.ts';
import { isOutOfService } from '../usage/no-ready-pod.ts';
import type { LocalProblem, SourceProblem } from '../usage/source.ts';
import { condition } from './condition.ts';
import { confidenceCondition } from './confidence.ts';
import { ignoredSettings } from './ignored-settings.ts';
import { oomCondition } from './oom-condition.ts';

export interface Circumstances {
  nowMs: number;
  isProvided: boolean;
  sourceProblem: SourceProblem | undefined;
  localProblem?: LocalProblem;
  sourceCheck: string;
  /** How long pods may go without a sample before the status says so. */
  patienceMs: number;
}

const NO_PODS = 'The target has no pods, or only Pending ones.';
const NO_POD_READY =
  'No pod has been Ready for a while. Until one is, usage far below the target is not counted.';

export function conditionsOf(subject: Subject, circumstances: Circumstances): Condition[] {
  const { nowMs, isProvided } = circumstances;
  const hasPods = [...subject.pods.values()].some(({ pod }) => pod.status?.phase !== 'Pending');
  const ignored = ignoredSettings(subject);
  return [
    isProvided ? condition('RecommendationProvided', true) : whyNotProvided(subject, hasPods),
    !hasPods && condition('NoPodsMatched', true, 'NoPodsMatched', NO_PODS),
    targetCondition(subject, hasPods),
    ignored.length > 0 && condition('ConfigIgnored', true, 'SettingIgnored', ignored.slice(0, 10).join(' ')),
    subject.history === 'missing' && missingHistoryCondition(subject),
    usageCondition(subject, circumstances),
    interruptionCondition(subject, nowMs) ?? confidenceCondition(subject),
    !subject.hasFormerTargetsHistory && oomCondition(subject, nowMs),
  ].filter((entry) => entry !== false && entry !== undefined);
}

/** Its time is the hold's start, from which the next process goes on. */
function interruptionCondition({ interruption }: Subject, nowMs: number): Condition | undefined {
  const hold = lasting(interruption, nowMs);
  if (!hold) return undefined;
  const message = `The history has a long gap, or its checkpoint is missing. The targets do not fall before ${formatTime(hold.untilMs)}.`;
  return {
    ...condition('LowConfidence', true, 'HistoryInterrupted', message),
    lastTransitionTime: formatTime(hold.sinceMs),
  };
}

function missingHistoryCondition({ historyGap }: Subject): Condition {
  const unloaded = 'History could not be read from Prometheus yet. Until it is, nothing shrinks.';
  return historyGap
    ? condition('FetchingHistory', true, 'HistoryIncomplete', `${historyGap}. Nothing shrinks for a day.`)
    : condition('FetchingHistory', true, 'HistoryNotLoaded', unloaded);
}

function whyNotProvided({ vpa, containerNames }: Subject, hasPods: boolean): Condition {
  if (!hasPods) return condition('RecommendationProvided', false, 'NoPodsMatched', NO_PODS);
  return containerNames.some((name) => controlledResources(policyFor(vpa, name)).length > 0)
    ? condition('RecommendationProvided', false, 'NoUsageYet', 'No usage has been seen for the pods yet.')
    : condition(
        'RecommendationProvided',
        false,
        'NothingControlled',
        'The container policies leave nothing to size.',
      );
}

/** Pods are found by their owner references, so a target that cannot be read may work all the same. */
function targetCondition({ target }: Subject, hasPods: boolean): Condition | undefined {
  if ('metadata' in target || target.kind === 'pending') return undefined;
  if (target.kind === 'missing')
    return condition('ConfigUnsupported', true, 'TargetNotFound', target.message);
  return hasPods ? undefined : condition('ConfigUnsupported', true, 'TargetUnreadable', target.message);
}

function usageCondition(
  subject: Subject,
  { nowMs, sourceProblem, localProblem, sourceCheck, patienceMs }: Circumstances,
): Condition | undefined {
  let runningSinceMs = Number.POSITIVE_INFINITY;
  for (const { pod, runningSinceMs: sinceMs = nowMs } of subject.pods.values()) {
    if (pod.status?.phase === 'Running') runningSinceMs = Math.min(runningSinceMs, sinceMs);
  }
  if (runningSinceMs > nowMs) return undefined;
  const silenceMs = nowMs - Math.max(runningSinceMs, subject.lastSampleMs ?? 0);
  const hasNothing = subject.estimates.length === 0 && subject.lastSampleMs === undefined;
  const isControlled = (resource: Resource): boolean =>
    subject.containerNames.some((name) =>
      controlledResources(policyFor(subject.vpa, name)).includes(resource),
    );
  if (
    localProblem?.resources.some(isControlled) &&
    sourceProblem?.reason !== 'NoMetricsApi' &&
    (nowMs - localProblem.sinceMs > patienceMs || hasNothing)
  )
    return condition('UsageUnavailable', true, 'MetricsApiFailing', localProblem.message);
  if (sourceProblem && (silenceMs > patienceMs || hasNothing)) {
    const cure =
      sourceProblem.reason === 'NoMetricsApi'
        ? 'Install metrics-server or its adapter.'
        : 'Check `kubectl get apiservices`.';
    return condition('UsageUnavailable', true, sourceProblem.reason, `${sourceProblem.message} ${cure}`);
  }
  if (isOutOfService(subject)) return condition('UsageUnavailable', true, 'NoPodReady', NO_POD_READY);
  // A source that answers may take minutes over a new pod.
  const overdueMs = Math.max(patienceMs, 3 * MINUTE_MS);
  if (silenceMs > overdueMs) {
    const message = `The metrics API has nothing on these pods. Check ${sourceCheck}.`;
    return condition('UsageUnavailable', true, 'NoMetricsForPods', message);
  }
  const unseen = unseenContainer(subject, nowMs - overdueMs);
  if (unseen === undefined) return undefined;
  const message = `The metrics API has nothing on container ${unseen}. Check ${sourceCheck}.`;
  return condition('UsageUnavailable', true, 'NoMetricsForPods', message);
}

/** A controlled container without any usage, though a pod with it has run since before `sinceMs`. */
function unseenContainer({ vpa, model, pods, containerNames }: Subject, sinceMs: number): string | undefined {
  return containerNames.find(
    (name) =>
      !model.containers.get(name)?.hasEvidence &&
      controlledResources(policyFor(vpa, name)).length > 0 &&
      [...pods.values()].some(
        ({ pod, runningSinceMs = Infinity }) =>
          runningSinceMs < sinceMs && pod.status?.phase === 'Running' && containerStatus(pod, name),
      ),
  );
}
