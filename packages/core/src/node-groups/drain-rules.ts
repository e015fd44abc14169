import { NODES_ANNOTATIONS } from '../annotations/index.ts';
import { controllerOf, groupOf, isFinished, isReady, isTerminating } from '../api/index.ts';
import { budgetsCovering, namespaceOf, parseTime } from '../api/index.ts';
import type { KubeObject, OwnerReference, Pod, PodDisruptionBudget } from '../api/index.ts';
import { isDaemonPod, isMirrorPod, isTolerated } from '../fit/index.ts';
import { SECOND_MS } from '../units/index.ts';
import { allowedDisruptions, ordinalOf, sizingObstacle } from '../updates/index.ts';
import { isExpendable } from './demand.ts';
import { REMOVAL_TAINT } from './node-state.ts';
import type { DrainContext } from './situation.ts';

/** What removing its node means for a pod. */
export type PodFate =
  | { kind: 'ignored' }
  | { kind: 'daemon' }
  /** It is evicted or is going anyway, and needs no new home. */
  | { kind: 'ends' }
  | { kind: 'moves' }
  /** `mayPass` when it only has to wait for other pods to recover, and `passesInTime` when only for the clock. */
  | { kind: 'blocks'; why: string; mayPass?: true; passesInTime?: true };

/** Disruptions that earlier parts of a plan have spoken for. */
export type SpentDisruptions = ReadonlyMap<PodDisruptionBudget, number>;

const BUILT_IN = [
  'apps/ReplicaSet',
  '/ReplicationController',
  'apps/StatefulSet',
  'batch/Job',
  'apps/DaemonSet',
];
const REMOVAL = { key: REMOVAL_TAINT, effect: 'NoSchedule' };
const KILL_ALLOWANCE_MS = 30 * SECOND_MS;

function isBuiltIn({ apiVersion, kind }: OwnerReference): boolean {
  return BUILT_IN.includes(`${groupOf(apiVersion)}/${kind}`);
}

export function annotationSays(object: KubeObject, key: string): boolean | undefined {
  const value = object.metadata.annotations?.[key]?.trim().toLowerCase();
  return value === 'true' || (value === 'false' ? false : undefined);
}

export function budgetsOf(pod: Pod, context: DrainContext): PodDisruptionBudget[] {
  return budgetsCovering(pod, context.budgetsIn(namespaceOf(pod)));
}

/** The first rule that matches decides. */
export function fateOf(pod: Pod, context: DrainContext, spent: SpentDisruptions = new Map()): PodFate {
  if (isMirrorPod(pod) || isFinished(pod) || isOverdue(pod, context.nowMs)) return { kind: 'ignored' };
  if (isTerminating(pod)) return { kind: isDaemonPod(pod) ? 'daemon' : 'ends' };
  const orphaned = controllerObjection(pod, context);
  if (orphaned) return { kind: 'blocks', why: orphaned };
  if (isDaemonPod(pod)) return { kind: 'daemon' };

  const isSafe = annotationSays(pod, NODES_ANNOTATIONS.safeToEvict.key);
  if (isSafe === false) return { kind: 'blocks', why: 'it is annotated safe-to-evict: "false"' };
  if (isTolerated(pod.spec, REMOVAL) && budgetsOf(pod, context).length > 0) {
    const cause = `it has a disruption budget and tolerates the taint ${REMOVAL.key}, so it could come back`;
    return { kind: 'blocks', why: cause };
  }
  if (isExpendable(pod, context.settings)) {
    const why = budgetObjection(pod, context, spent);
    return why ? { kind: 'blocks', why, mayPass: true } : { kind: 'ends' };
  }
  const why = ownerObjection(pod, context) ?? systemObjection(pod, context) ?? storageObjection(pod, context);
  if (why && !isSafe) return { kind: 'blocks', why };
  // No annotation gets an eviction past a budget, so a drain that would fail on one is not begun.
  const whyNotNow =
    budgetObjection(pod, context, spent) ??
    toleranceObjection(pod, context, Infinity) ??
    orderObjection(pod, context) ??
    successorObjection(pod, context);
  if (whyNotNow) return { kind: 'blocks', why: whyNotNow, mayPass: true };
  const whyNotYet = toleranceObjection(pod, context, context.nowMs);
  return whyNotYet
    ? { kind: 'blocks', why: whyNotYet, mayPass: true, passesInTime: true }
    : { kind: 'moves' };
}

/** Somebody else has deleted it, with more grace than a drain would give, and the drain would hold its slot meanwhile. */
export function slowExitOf({ metadata }: Pod, { settings, nowMs }: DrainContext): string | undefined {
  const leftMs = (parseTime(metadata.deletionTimestamp) ?? nowMs) - nowMs;
  return leftMs > settings.maxGraceSeconds * SECOND_MS + KILL_ALLOWANCE_MS
    ? `it may terminate until ${metadata.deletionTimestamp}`
    : undefined;
}

function isOverdue({ metadata }: Pod, nowMs: number): boolean {
  const graceMs = (metadata.deletionGracePeriodSeconds ?? 30) * SECOND_MS;
  return nowMs > (parseTime(metadata.deletionTimestamp) ?? Infinity) + graceMs + KILL_ALLOWANCE_MS;
}

function controllerObjection(pod: Pod, context: DrainContext): string | undefined {
  const { skipCustomControllers, minReplicaCount } = context.settings;
  const owner = controllerOf(pod);
  if (!owner || !skipCustomControllers || !isBuiltIn(owner)) return undefined;
  const controller = context.controller(owner);
  if (!controller) return `its ${owner.kind} ${owner.name} no longer exists`;
  const isReplicated = owner.kind === 'ReplicaSet' || owner.kind === 'ReplicationController';
  return isReplicated && (controller.replicas ?? 1) < minReplicaCount
    ? `its ${owner.kind} ${owner.name} has fewer replicas than --min-replica-count`
    : undefined;
}

function ownerObjection(pod: Pod, { settings }: DrainContext): string | undefined {
  const owner = controllerOf(pod);
  if (!owner) return 'no controller would replace it';
  return settings.skipCustomControllers && !isBuiltIn(owner)
    ? `it has a custom controller, ${owner.apiVersion} ${owner.kind} ${owner.name}`
    : undefined;
}

function systemObjection(pod: Pod, context: DrainContext): string | undefined {
  const { skipSystemPods, systemPodTimeoutMs } = context.settings;
  if (!skipSystemPods || namespaceOf(pod) !== 'kube-system' || budgetsOf(pod, context).length > 0)
    return undefined;
  const ageMs = context.nowMs - (parseTime(pod.metadata.creationTimestamp) ?? context.nowMs);
  return ageMs > systemPodTimeoutMs ? undefined : 'it is a young kube-system pod without a disruption budget';
}

function storageObjection(pod: Pod, { settings }: DrainContext): string | undefined {
  if (!settings.skipLocalStorage) return undefined;
  const listed = pod.metadata.annotations?.[NODES_ANNOTATIONS.safeLocalVolumes.key] ?? '';
  const dispensable = listed.split(',').map((name) => name.trim());
  const local = pod.spec.volumes?.find(
    ({ name, hostPath, emptyDir }) =>
      (hostPath || (emptyDir && emptyDir.medium !== 'Memory')) && !dispensable.includes(name),
  );
  return local && `its volume ${local.name} is on the node's disk`;
}

function budgetObjection(pod: Pod, context: DrainContext, spent: SpentDisruptions): string | undefined {
  const budgets = budgetsOf(pod, context);
  if (budgets.length > 1) return 'it matches several disruption budgets, so the API refuses to evict it';
  const [budget] = budgets;
  return budget && (budget.status?.disruptionsAllowed ?? 0) - (spent.get(budget) ?? 0) < 1
    ? `disruption budget ${budget.metadata.name} allows no more evictions`
    : undefined;
}

function orderObjection(pod: Pod, context: DrainContext): string | undefined {
  const owner = controllerOf(pod);
  const gap = owner && context.controller(owner)?.ordinalGap;
  return gap !== undefined && ordinalOf(pod) > gap
    ? `its StatefulSet would not replace it until pod ${owner?.name}-${gap} is Ready`
    : undefined;
}

function successorObjection(pod: Pod, context: DrainContext): string | undefined {
  const sizing = context.sizingOf?.(pod);
  const obstacle = sizing && sizingObstacle(pod, sizing);
  return obstacle && `it cannot come back as it is. ${obstacle.message}`;
}

/** The updater's rule for one workload. It counts the pods that are not available at `atMs`, whoever took them down. */
function toleranceObjection(pod: Pod, context: DrainContext, atMs: number): string | undefined {
  const owner = controllerOf(pod);
  const { replicas, healthy = 0, availableAtMs = [] } = (owner && context.controller(owner)) ?? {};
  if (replicas === undefined || !isReady(pod)) return undefined;
  const down = replicas - healthy + availableAtMs.filter((each) => each > atMs).length;
  return down >= allowedDisruptions(replicas, context.settings.evictionTolerance)
    ? `${down} of its workload's ${replicas} pods are already down`
    : undefined;
}
