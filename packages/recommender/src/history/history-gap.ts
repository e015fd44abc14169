import {
  controlledResources,
  isConditionTrue,
  parseTime,
  policyFor,
  vpaCondition,
  type Vpa,
} from '@snug/core/api';
import type { EstimationSettings } from '@snug/core/estimation';
import { DAY_MS } from '@snug/core/units';
import { lackIn, type ContainerUsageHistory, type TimeRange } from '@snug/kube/prometheus';

/** Whether the status rests on a day of history or more, or is held in place of one. Upstream's does not say, and so may. */
export function restsOnHistory(vpa: Vpa): boolean {
  const hasFigures = Boolean(vpa.status?.recommendation?.containerRecommendations?.length);
  return hasFigures && (!isConditionTrue(vpa, 'LowConfidence') || isConditionTrue(vpa, 'FetchingHistory'));
}

/** The containers whose figures are known to rest on a whole confidence interval. */
export function seasonedContainers(vpa: Vpa, nowMs: number): string[] {
  const isOld = nowMs - (parseTime(vpa.metadata.creationTimestamp) ?? nowMs) > DAY_MS;
  const isSeasoned = vpaCondition(vpa, 'LowConfidence')?.status === 'False' || (isOld && restsOnHistory(vpa));
  const entries = (isSeasoned && vpa.status?.recommendation?.containerRecommendations) || [];
  return entries.map(({ containerName }) => containerName);
}

/** Why an answer is too short for such containers, as that of a Prometheus which lost its data is. */
export function shortfallIn(
  histories: readonly ContainerUsageHistory[],
  seasoned: readonly string[],
  { startMs, endMs, stepMs }: TimeRange,
  { cpu, memory, timeScale }: EstimationSettings,
): string | undefined {
  const confidentMs = Math.min(DAY_MS, cpu.confidenceIntervalMs, memory.confidenceIntervalMs) / timeScale;
  // A workload that runs now and then need not have run at the very start of a short range.
  const neededMs = Math.min(confidentMs, (endMs - startMs) / 2);
  // A point stands for the step before it, and a rate needs two scrapes.
  const latestStartMs = endMs - neededMs + 2 * stepMs;
  const young = seasoned.find(
    (name) =>
      !histories.some(
        ({ container, samples }) => container === name && (samples[0]?.timeMs ?? Infinity) <= latestStartMs,
      ),
  );
  return (
    young &&
    `Prometheus has less history of container ${young} than the status rested on: unless it was idle, check that no data was lost, and for a custom kind the --pod-*label* flags`
  );
}

/** Why an answer cannot be all of a VPA's past. A wrong flag gives no error, only less. */
export function gapIn(
  histories: readonly ContainerUsageHistory[],
  { vpa, containerNames }: { vpa: Vpa; containerNames: readonly string[] },
  hadHistory: boolean,
): string | undefined {
  const own = histories.filter(({ container }) => containerNames.includes(container));
  const wanted = containerNames.flatMap((name) => controlledResources(policyFor(vpa, name)));
  if (own.length > 0 || wanted.length === 0) return lackIn(own, wanted);
  return hadHistory
    ? 'Prometheus has no history of these containers, though the status had: unless they were idle, check --prometheus-cadvisor-job-name and the --container-*-label flags'
    : undefined;
}
