import type { Pod } from '../api/index.ts';
import { readSizingRecord, type ContainerSizing, type PodSizing } from '../sizing/index.ts';
import { amountOf } from '../units/index.ts';
import { needOf } from './need.ts';
import { resizedAtMs } from './resize-state.ts';
import type { Situation } from './snapshot.ts';
import type { Obstacle } from './verdict.ts';

/** Whether the pod is due only for cuts in CPU that a replacement would get by a resize of its own. */
export function isDueOnlyAfterBoost(
  pod: Pod,
  sizing: PodSizing,
  situation: Situation,
  counts: (container: ContainerSizing) => boolean = () => true,
): boolean {
  const isCutLater = (container: ContainerSizing): boolean =>
    container.boost === 'applied' &&
    (container.target.cpu ?? Infinity) < (container.current.requests.cpu ?? 0) &&
    counts(container);
  if (!sizing.containers.some(isCutLater)) return false;
  const containers = sizing.containers.map((each) =>
    isCutLater(each) ? { ...each, target: { memory: each.target.memory } } : each,
  );
  return !needOf(pod, { ...sizing, containers }, situation).isDue;
}

/** Another webhook kept this pod's boost from ending at the target, and would do the same to each replacement. */
export function keptBoostObstacle(pod: Pod, sizing: PodSizing, situation: Situation): Obstacle | undefined {
  if (resizedAtMs(pod) === undefined) return undefined;
  const record = readSizingRecord(pod);
  const wouldBeKeptAgain = ({ name, current, next }: ContainerSizing): boolean => {
    const { submitted, written } = record?.containers.get(name) ?? {};
    const request = current.requests.cpu ?? 0;
    const wasUndone = (amountOf('cpu', written?.requests?.cpu) ?? Infinity) < request;
    const isTiedToAddedLimit = submitted && !submitted.limits?.cpu && current.limits.cpu === request;
    const startsNoLower = (next.requests.cpu ?? 0) >= request * (1 - situation.settings.updateThreshold);
    return (wasUndone || isTiedToAddedLimit === true) && startsNoLower;
  };
  if (!isDueOnlyAfterBoost(pod, sizing, situation, wouldBeKeptAgain)) return undefined;
  return {
    reason: 'ReplacementUnchanged',
    message: `Something, probably another webhook, kept the startup boost of pod ${pod.metadata.name} from ending at the target, and a replacement would start with a boost again.`,
  };
}
