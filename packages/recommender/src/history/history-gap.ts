import { controlledResources, isConditionTrue, policyFor, type Vpa } from '@snug/core/api';
import { lackIn, type ContainerUsageHistory } from '@snug/kube/prometheus';

/** Whether the status rests on a day of history or more, or is held in place of one. Upstream's does not say, and so may. */
export function restsOnHistory(vpa: Vpa): boolean {
  const hasFigures = Boolean(vpa.status?.recommendation?.containerRecommendations?.length);
  return hasFigures && (!isConditionTrue(vpa, 'LowConfidence') || isConditionTrue(vpa, 'FetchingHistory'));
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
