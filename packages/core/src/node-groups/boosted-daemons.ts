import type { Pod } from '../api/index.ts';
import { boostedContainers } from '../sizing/index.ts';
import type { Situation } from './situation.ts';

/**
 * Counts a young node's daemons without their startup boost, as its template did. Otherwise the pod that the
 * node came for would order one node after another. Run it inside a trial of the snapshot. It returns those pods as they were.
 */
export function endDaemonBoosts({ snapshot, settings, settledSuccessorOf, nowMs }: Situation): Pod[] {
  if (!settledSuccessorOf) return [];
  const boosted = [...snapshot.hosts.values()]
    .filter(({ createdMs }) => nowMs - createdMs < settings.provisionMs)
    .flatMap(({ load }) => [...load.daemons])
    .filter(({ pod }) => boostedContainers(pod).length > 0);
  for (const { pod, nodeName } of boosted)
    snapshot.setPod({ metadata: pod.metadata, spec: { ...settledSuccessorOf(pod).spec, nodeName } });
  return boosted.map(({ pod }) => pod);
}
