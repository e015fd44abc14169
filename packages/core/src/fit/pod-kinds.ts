import { NODES_ANNOTATIONS } from '../annotations/index.ts';
import { controllerOf, type Pod } from '../api/index.ts';

export const MIRROR_POD_ANNOTATION = 'kubernetes.io/config.mirror';

/** A Deployment puts it on each of its pods. */
export const DEPLOYMENT_POD_LABEL = 'pod-template-hash';
/** And an Argo Rollout this. */
export const ROLLOUT_POD_LABEL = 'rollouts-pod-template-hash';

/** The API's image of a static pod, which its kubelet runs from a file. */
export function isMirrorPod(pod: Pod): boolean {
  return pod.metadata.annotations?.[MIRROR_POD_ANNOTATION] !== undefined;
}

/** A DaemonSet of any API group counts: other groups' kinds of that name behave alike. */
export function isDaemonPod(pod: Pod): boolean {
  const isMarked = pod.metadata.annotations?.[NODES_ANNOTATIONS.daemonPod.key]?.toLowerCase() === 'true';
  return isMarked || controllerOf(pod)?.kind === 'DaemonSet';
}

/** Daemon and mirror pods come and go with their node, and can run on no other. */
export function belongsToNode(pod: Pod): boolean {
  return isDaemonPod(pod) || isMirrorPod(pod);
}

/** Its controller makes it without waiting for the pod that it replaces to end. */
export function comesAtOnce(replacement: Pod): boolean {
  const kind = controllerOf(replacement)?.kind;
  return kind === 'ReplicaSet' || kind === 'ReplicationController';
}
