import { USAGE_ANNOTATIONS } from '@snug/core/annotations';
import {
  isFinished,
  isKwokNode,
  isTerminating,
  type Node,
  type Pod,
  type TargetRef,
  type Vpa,
} from '@snug/core/api';
import { formatAmount, RESOURCES, type Amounts } from '@snug/core/units';
import { usageNoteFor } from '@snug/core/usage';
import { API, Cache, hasStatusCode, PodTargets, slimNode } from '@snug/kube';
import type { KubeClient, Store, WatchContext } from '@snug/kube';
import { forEachAtOnce } from '@snug/runtime';
import { loaded } from '../cluster/index.ts';

export interface SimulatedCluster {
  kube: KubeClient;
  targets: PodTargets;
  nodes: Store<Node>;
}

const PATCHES_AT_ONCE = 8;

/** The workload has no pod on a kwok node, which is the only place where usage can be set. */
export class NotSimulatedError extends Error {}

export async function openSimulation(context: WatchContext): Promise<SimulatedCluster> {
  const nodes = new Cache(context, { resource: API.nodes, slim: slimNode });
  const [targets] = await Promise.all([loaded(new PodTargets(context)), loaded(nodes)]);
  return { kube: context.kube, targets, nodes };
}

export function isSimulated(pod: Pod, nodes: Store<Node>): boolean {
  const node = nodes.get(pod.spec.nodeName ?? '');
  return node !== undefined && isKwokNode(node) && !isFinished(pod) && !isTerminating(pod);
}

/** Annotates the pods and not the template, which would start a rollout. Gives the pods' names. */
export async function setUsage(
  cluster: SimulatedCluster,
  namespace: string,
  targetRef: TargetRef,
  usage: Amounts,
): Promise<string[]> {
  const { kube, targets, nodes } = cluster;
  const aim: Vpa = { metadata: { name: '', namespace }, spec: { targetRef } };
  const pods = targets.podsOf(aim).filter((pod) => isSimulated(pod, nodes) || awaitsNode(pod));
  const first = pods.find((pod) => !awaitsNode(pod));
  if (!first) {
    throw new NotSimulatedError(
      `${targetRef.kind}/${targetRef.name} has no running pod on a kwok node, and usage can be set only there`,
    );
  }
  const annotations = Object.fromEntries(
    RESOURCES.flatMap((resource) => {
      const amount = usage[resource];
      return amount === undefined ? [] : [[USAGE_ANNOTATIONS[resource].key, formatAmount(resource, amount)]];
    }),
  );

  // First the note on the VPA, so that a pod that is being replaced at this moment inherits the new usage.
  const vpa = targets.winnerFor(first);
  if (vpa) {
    const annotated = {
      ...first,
      metadata: { ...first.metadata, annotations: { ...first.metadata.annotations, ...annotations } },
    };
    const template = targets.owners.chainOf(first)[0]?.workload?.template;
    const note = { [USAGE_ANNOTATIONS.note.key]: usageNoteFor(annotated, template) ?? null };
    await kube.patch(API.vpas, vpa.metadata, { metadata: { annotations: note } }).catch(ignoreGone);
  }
  await forEachAtOnce(pods, PATCHES_AT_ONCE, ({ metadata }) =>
    kube
      .patch<Pod>(API.pods, metadata, { metadata: { annotations } })
      .then((pod) => targets.pods.absorb(pod), ignoreGone),
  );
  return pods.map(({ metadata }) => metadata.name).sort();
}

function awaitsNode(pod: Pod): boolean {
  return !pod.spec.nodeName && !isFinished(pod) && !isTerminating(pod);
}

function ignoreGone(error: unknown): void {
  if (!hasStatusCode(error, 404)) throw error;
}
