import { BOOST_ANNOTATION_PREFIX } from '@snug/core/annotations';
import { controllerOf, isSidecar, KWOK_NODE_ANNOTATION, lacksRoom, podCondition } from '@snug/core/api';
import type { Container, ContainerState, ContainerStatus, Node, Pod, StringMap } from '@snug/core/api';
import { bearsOnUsage } from '@snug/core/usage';
import { RESIZED_ANNOTATION } from '../oom/kills.ts';

// Pods are the most numerous objects, and the recommender reads little of one.

const UNREADY = { type: 'Ready', status: 'False' } as const;

function only(annotations: StringMap | undefined, isRead: (key: string) => boolean): StringMap | undefined {
  const kept = Object.entries(annotations ?? {}).filter(([key]) => isRead(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

export function slimPod(raw: Pod): Pod | undefined {
  const controller = controllerOf(raw);
  if (!controller) return undefined;
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp } = raw.metadata;
  // Its node group is found by its affinity.
  const isStrandedDaemon = controller.kind === 'DaemonSet' && lacksRoom(raw);
  const obstacle = podCondition(raw, isStrandedDaemon ? 'PodScheduled' : 'PodResizePending');
  // Only its lack is kept, which few pods have.
  const isUnready = raw.status?.phase === 'Running' && podCondition(raw, 'Ready')?.status === 'False';
  const conditions = [
    obstacle ?? [],
    podCondition(raw, 'PodResizeInProgress') ?? [],
    isUnready ? UNREADY : [],
  ].flat();
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      deletionTimestamp,
      annotations: only(
        raw.metadata.annotations,
        (key) => key === RESIZED_ANNOTATION || key.startsWith(BOOST_ANNOTATION_PREFIX) || bearsOnUsage(key),
      ),
      ownerReferences: [controller],
    },
    spec: {
      nodeName: raw.spec.nodeName,
      restartPolicy: raw.spec.restartPolicy,
      containers: raw.spec.containers.map(slimContainer),
      initContainers: raw.spec.initContainers?.filter(isSidecar).map(slimContainer),
      ...(isStrandedDaemon && { affinity: raw.spec.affinity }),
    },
    status: {
      phase: raw.status?.phase,
      ...(!raw.status?.containerStatuses?.[0]?.resources && { startTime: raw.status?.startTime }),
      conditions: conditions.length > 0 ? conditions : undefined,
      containerStatuses: raw.status?.containerStatuses?.map(slimStatus),
      initContainerStatuses: raw.status?.initContainerStatuses?.map(slimStatus),
    },
  };
}

function slimContainer({ name, resources, restartPolicy, resizePolicy }: Container): Container {
  return { name, resources, restartPolicy, resizePolicy };
}

function slimStatus(raw: ContainerStatus): ContainerStatus {
  const { name, resources, allocatedResources, restartCount, state, lastState } = raw;
  const ifKilled = (which: ContainerState | undefined): ContainerState | undefined =>
    which?.terminated?.reason === 'OOMKilled' ? which : undefined;
  const status = { name, resources, restartCount, state: ifKilled(state), lastState: ifKilled(lastState) };
  const isAsAllocated = !allocatedResources || allocatedResources.cpu === resources?.requests?.cpu;
  return isAsAllocated ? status : { ...status, allocatedResources };
}

export function slimNode({ metadata }: Node): Node {
  const { name, uid, resourceVersion, creationTimestamp, labels } = metadata;
  const annotations = only(metadata.annotations, (key) => key === KWOK_NODE_ANNOTATION);
  return { metadata: { name, uid, resourceVersion, creationTimestamp, labels, annotations } };
}
