import { NODES_ANNOTATIONS } from '../annotations/index.ts';
import { controllerOf, isTerminating, keyOf, namespaceOf } from '../api/index.ts';
import type { Pod, PodDisruptionBudget } from '../api/index.ts';
import { effectiveRequests, findPlace, nodeRefusal, totalRequests } from '../fit/index.ts';
import type { FitSnapshot, Requests } from '../fit/index.ts';
import { contestedQuota } from '../sizing/index.ts';
import { SECOND_MS } from '../units/index.ts';
import { isExpendable, largestFirst } from './demand.ts';
import { annotationSays, budgetsOf, fateOf } from './drain-rules.ts';
import type { DrainContext } from './situation.ts';

// Time enough for a controller to make a successor, and for the scheduler to try it.
const SCHEDULING_MS = 5 * SECOND_MS;

export interface DrainPlan {
  nodeName: string;
  needsDrain: boolean;
  /** The UIDs of the pods that were on the node when its removal was decided. */
  plannedPods: ReadonlySet<string | undefined>;
  /** The UIDs of daemon pods whose eviction has been tried. Once is enough for them. */
  triedDaemons: ReadonlySet<string | undefined>;
  /** When a pod was last evicted, or seen to be ending. */
  lastProgressMs?: number;
}

export type DrainStep =
  | { kind: 'evict'; pod: Pod; isDaemon: boolean }
  /** `isStuck` unless pods are merely taking their time to terminate. */
  | { kind: 'wait'; why: string; isStuck: boolean }
  | { kind: 'abort'; why: string }
  | { kind: 'drained' };

interface Wait {
  why: string;
  isStuck: boolean;
}

interface StepContext extends DrainContext {
  snapshot: FitSnapshot;
  /** The successors that are still to be made. */
  awaited: Pod[];
  /** What the successors of the `unplaced` pods request together. */
  unplacedRequests: Requests;
  /** Where a pod of this node is terminating, which gives room back to a quota. */
  busyNamespaces: Set<string>;
}

/** What a drain does next, given the pods that are on its tainted node now. */
export function nextDrainStep(
  plan: DrainPlan,
  pods: readonly Pod[],
  context: DrainContext & { snapshot: FitSnapshot },
): DrainStep {
  const needsRoom = (pod: Pod): boolean => !isExpendable(pod, context.settings);
  const { unplaced = [] } = context;
  const successors = unplaced.map((pod) => context.successorOf(pod));
  const isAwaited = unplaced.map((pod) => context.awaitsSuccessor?.(pod));
  const unplacedRequests = totalRequests(
    successors.filter(needsRoom).map((pod) => ({ requests: effectiveRequests(pod) })),
  );
  const leaving = pods.filter((pod) => isTerminating(pod) && fateOf(pod, context).kind !== 'ignored');
  const stepContext = {
    ...context,
    unplaced: unplaced.filter(needsRoom),
    awaited: successors.filter((_, index) => isAwaited[index]),
    unplacedRequests,
    busyNamespaces: new Set(leaving.map(namespaceOf)),
  };
  // A small or expendable pod that went first could take the only gap that another fits.
  const hasPodToMove = pods.some(
    (pod) =>
      plan.plannedPods.has(pod.metadata.uid) &&
      needsRoom(pod) &&
      ['moves', 'blocks'].includes(fateOf(pod, context).kind),
  );
  // A StatefulSet makes the successor only once the pod has gone, and that successor may be unable to preempt.
  const isRoomOwed = leaving.some((pod) =>
    stepContext.unplaced.some(({ metadata }) => metadata.uid === pod.metadata.uid),
  );
  // Among expendable pods, room was found only for those whose budget must recover.
  const rationed = rationedByBudget(pods, context);
  const mustYield = (pod: Pod): boolean =>
    !needsRoom(pod) && (hasPodToMove || isRoomOwed || (rationed.size > 0 && !rationed.has(pod)));
  const steps = largestFirst(pods)
    .flatMap((pod) => stepFor(pod, plan, stepContext) ?? [])
    .filter((step) => !(step.kind === 'evict' && mustYield(step.pod)));
  const first = (isWanted: (step: DrainStep) => boolean): DrainStep | undefined => steps.find(isWanted);
  return (
    first(({ kind }) => kind === 'abort') ??
    first((step) => step.kind === 'evict' && !step.isDaemon) ??
    strandedAbort(plan, stepContext) ??
    first((step) => step.kind === 'wait' && step.isStuck) ??
    // Daemons go last: the other pods may need them while they shut down.
    first(({ kind }) => kind === 'wait') ??
    strandedStep(plan, stepContext) ??
    steps[0] ?? { kind: 'drained' }
  );
}

/** The pods that are left may be waiting for that very successor, which only this node can take. */
function strandedAbort(plan: DrainPlan, context: StepContext): DrainStep | undefined {
  const isAnyStranded = context.unplaced?.some((pod) => context.isSuccessorStranded?.(pod));
  const step = isAnyStranded ? strandedStep(plan, context) : undefined;
  return step?.kind === 'abort' ? step : undefined;
}

/** Others can take a successor's room while the old pod ends. Removing the node would then only order another. */
function strandedStep(
  { nodeName, lastProgressMs = -Infinity }: DrainPlan,
  context: StepContext,
): DrainStep | undefined {
  const own = context.unplaced?.filter(({ spec }) => spec.nodeName === nodeName) ?? [];
  const doubts = own.flatMap((pod) => {
    const fit = findPlace(context.snapshot, context.successorOf(pod));
    if (fit.kind === 'fits' || fit.kind === 'unknown') return [];
    return [{ pod, why: `the successor of pod ${keyOf(pod)} no longer fits elsewhere: ${fit.message}` }];
  });
  // Only the scheduler knows: the successor may preempt, or be the very pod that has taken the room.
  const stranded = doubts.find(({ pod }) => context.isSuccessorStranded?.(pod));
  if (stranded) return { kind: 'abort', why: stranded.why };
  const mayBeJudgedSoon = context.nowMs < lastProgressMs + SCHEDULING_MS;
  return doubts[0] && mayBeJudgedSoon ? { kind: 'wait', why: doubts[0].why, isStuck: true } : undefined;
}

/** The expendable pods that are still to be evicted, under a budget that does not let them all go now. */
function rationedByBudget(pods: readonly Pod[], context: DrainContext): Set<Pod> {
  const covered = new Map<PodDisruptionBudget, Pod[]>();
  for (const pod of pods) {
    if (isTerminating(pod) || !isExpendable(pod, context.settings)) continue;
    if (!['ends', 'blocks'].includes(fateOf(pod, context).kind)) continue;
    for (const budget of budgetsOf(pod, context)) covered.set(budget, [...(covered.get(budget) ?? []), pod]);
  }
  return new Set(
    [...covered].flatMap(([{ status }, own]) => (own.length > (status?.disruptionsAllowed ?? 0) ? own : [])),
  );
}

function stepFor(pod: Pod, plan: DrainPlan, context: StepContext): DrainStep | undefined {
  // The successor of a system pod is young only because this drain made it.
  const isLate = !plan.plannedPods.has(pod.metadata.uid);
  const fate = fateOf(
    pod,
    isLate && controllerOf(pod)?.kind !== 'Job'
      ? { ...context, settings: { ...context.settings, skipSystemPods: false } }
      : context,
  );
  const about = (why: string): string => `pod ${keyOf(pod)}: ${why}`;
  if (fate.kind === 'ignored') return undefined;
  if (isTerminating(pod)) return { kind: 'wait', why: about('it is terminating'), isStuck: false };
  if (fate.kind === 'daemon') {
    const byDefault = context.settings.evictDaemonsFrom[plan.needsDrain ? 'occupied' : 'empty'];
    const isEvicted = annotationSays(pod, NODES_ANNOTATIONS.daemonEviction.key) ?? byDefault;
    // One that tolerates the taint is back at once, under a new UID.
    return isEvicted && !isLate && !plan.triedDaemons.has(pod.metadata.uid)
      ? { kind: 'evict', pod, isDaemon: true }
      : undefined;
  }
  if (fate.kind === 'blocks' && !fate.mayPass) return { kind: 'abort', why: about(fate.why) };
  if (isLate) {
    // A pod that tolerates the taint would come back after every eviction, so it goes with the node.
    const node = context.snapshot.hosts.get(plan.nodeName)?.node;
    const comesBack = node && !nodeRefusal({ ...pod.spec, nodeName: undefined }, node);
    const mayGo = plan.needsDrain && comesBack && budgetsOf(pod, context).length === 0;
    return mayGo ? undefined : { kind: 'abort', why: about('it arrived after the decision') };
  }
  if (fate.kind === 'blocks')
    return {
      kind: 'wait',
      why: about(fate.why),
      isStuck: !fate.passesInTime && !hasLeavingNeighbour(pod, context),
    };
  const wait = fate.kind === 'moves' ? (quotaWait(pod, context) ?? roomWait(pod, context)) : undefined;
  return wait ? { kind: 'wait', ...wait, why: about(wait.why) } : { kind: 'evict', pod, isDaemon: false };
}

function hasLeavingNeighbour(pod: Pod, { busyNamespaces }: StepContext): boolean {
  return busyNamespaces.has(namespaceOf(pod));
}

/** Admission would cut the later of two successors down to what the first leaves free. */
function quotaWait(pod: Pod, context: StepContext): Wait | undefined {
  const quotas = context.quotasIn?.(namespaceOf(pod)) ?? [];
  if (quotas.length === 0 || !context.sizingOf?.(pod)) return undefined;
  const others = context.awaited.filter((each) => namespaceOf(each) === namespaceOf(pod));
  const quota = contestedQuota(context.successorOf(pod), others, quotas);
  return (
    quota && {
      why: `ResourceQuota ${quota.metadata.name} must count an earlier successor first`,
      isStuck: !hasLeavingNeighbour(pod, context),
    }
  );
}

/** The scheduler may put earlier successors anywhere, so until they are placed, one node must hold them all and this one. */
function roomWait(pod: Pod, context: StepContext): Wait | undefined {
  const { snapshot, unplaced = [] } = context;
  const successor = context.successorOf(pod);
  const fit = findPlace(snapshot, successor);
  if (fit.kind !== 'fits') return { why: `it no longer fits elsewhere: ${fit.message}`, isStuck: true };
  if (!unplaced[0]) return undefined;
  const own = effectiveRequests(successor);
  const total = (name: 'cpu' | 'memory'): number => own[name] + context.unplacedRequests[name];
  const resources = { requests: { cpu: `${total('cpu')}m`, memory: String(total('memory')) } };
  const together = { ...successor, spec: { ...successor.spec, resources, overhead: undefined } };
  if (findPlace(snapshot, together).kind === 'fits') return undefined;
  return {
    why: `the successor of pod ${keyOf(unplaced[0])} must be placed first`,
    isStuck: !unplaced.some((each) => snapshot.nodeNameOf(keyOf(each))),
  };
}
