import { UPDATER_ANNOTATIONS } from '@snug/core/annotations';
import { isReady, type Pod, type StringMap, type Vpa, type Workload } from '@snug/core/api';
import { annotationsAfterResize, type PodSizing } from '@snug/core/sizing';
import type { Action, ContainerResize, UnmarkedResize } from '@snug/core/updates';
import { API, denierOf, hasStatusCode, type KubeClient } from '@snug/kube';

// Long enough for a slow webhook, and short enough that a frozen API server holds no worker for long.
const CALL = { timeoutMs: 10_000 };

/** The workload's own settings rule out a new pod before the old one goes. */
export class CannotSurge extends Error {}

/** A policy lets the pod be resized, but not to this size. */
export class SizeDenied extends Error {}

interface RolloutSettings {
  spec?: {
    paused?: boolean;
    strategy?: {
      type?: string;
      rollingUpdate?: Partial<Record<'maxUnavailable' | 'maxSurge', number | string>>;
    };
  };
}

/** The UID keeps a successor of the same name from being hit. */
export async function evict(kube: KubeClient, action: Action): Promise<void> {
  const { pod } = action;
  const { name, namespace, uid, resourceVersion } = pod.metadata;
  // An unready pod was spared the usual checks, so it must not have become Ready since.
  const preconditions = isReady(pod) ? { uid } : { uid, resourceVersion };
  if (action.kind === 'evict' && action.isGranted) {
    await kube.delete(API.pods, pod.metadata, { ...CALL, body: { preconditions } });
    return;
  }
  const eviction = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions },
  };
  await kube.post(API.pods, pod.metadata, eviction, { ...CALL, subresource: 'eviction' });
}

/** Resolves to the pod as it is afterwards. */
export async function resize(kube: KubeClient, { pod, resizes }: Action & { kind: 'resize' }): Promise<Pod> {
  const operations = resizes.map(({ name, list, resources: { requests, limits } }) => {
    const index = pod.spec[list]?.findIndex((container) => container.name === name) ?? -1;
    const present = pod.spec[list]?.[index]?.resources;
    const value = {
      ...present,
      requests: { ...present?.requests, ...requests },
      limits: { ...present?.limits, ...limits },
    };
    return { op: 'add', path: `/spec/${list}/${index}/resources`, value };
  });
  if (operations.length === 0) return pod;
  const isSamePod = { op: 'test', path: '/metadata/uid', value: pod.metadata.uid };
  const options = { ...CALL, type: 'json', subresource: 'resize' } as const;
  try {
    return await kube.patch<Pod>(API.pods, pod.metadata, [isSamePod, ...operations], options);
  } catch (error) {
    if (!hasStatusCode(error, 400, 403, 422) || !denierOf(error)) throw error;
    // A policy against all resizes denies an empty one too, and then an eviction does help.
    await kube.patch(API.pods, pod.metadata, [isSamePod], { ...options, query: { dryRun: 'All' } });
    throw new SizeDenied(error.status.message);
  }
}

/** The resize subresource takes no annotations, so they follow in a call of their own. */
export async function markResized(
  kube: KubeClient,
  vpa: Vpa,
  action: Action,
  atMs: number,
  resized: Pod = action.pod,
): Promise<void> {
  const { pod } = action;
  const isWithdrawal = action.kind === 'resize' && action.reason === 'ResizeWithdrawn';
  const sizing = action.sizing && (isWithdrawal ? asWritten(action.sizing, action.resizes) : action.sizing);
  const annotations = { ...(sizing && annotationsAfterResize(vpa, sizing, pod)), ...markOf(resized, atMs) };
  await kube.patch(API.pods, pod.metadata, { metadata: { uid: pod.metadata.uid, annotations } }, CALL);
}

/** Only if the pod is still as it was read. */
export function markLate(
  kube: KubeClient,
  vpa: Vpa,
  pod: Pod,
  sizing: PodSizing,
  { resizes, atMs }: UnmarkedResize,
): Promise<Pod> {
  const annotations = {
    ...annotationsAfterResize(vpa, asWritten(sizing, resizes), pod),
    ...markOf(pod, atMs),
  };
  const { resourceVersion } = pod.metadata;
  return kube.patch<Pod>(API.pods, pod.metadata, { metadata: { resourceVersion, annotations } }, CALL);
}

function markOf({ metadata: { generation = 1 } }: Pod, atMs: number): StringMap {
  return {
    [UPDATER_ANNOTATIONS.resizedAt.key]: new Date(atMs).toISOString(),
    [UPDATER_ANNOTATIONS.resizedGeneration.key]: String(generation),
  };
}

/** The record must hold what went into the spec, not what is wanted now, or that would pass for another writer's. */
function asWritten(sizing: PodSizing, resizes: readonly ContainerResize[]): PodSizing {
  const containers = sizing.containers.map((container) => ({
    ...container,
    boost: undefined,
    write: resizes.find(({ name }) => name === container.name)?.resources ?? {},
  }));
  return { ...sizing, containers };
}

/** A rolling restart: the Deployment's own controller starts the new pod, waits for it, and removes the old. */
export async function surge(kube: KubeClient, { metadata }: Workload, atMs: number): Promise<void> {
  const { spec } = await kube.get<RolloutSettings>(API.deployments, metadata, CALL);
  const { maxUnavailable = 0, maxSurge = 1 } = spec?.strategy?.rollingUpdate ?? {};
  const maySpareOne =
    typeof maxUnavailable === 'number' ? maxUnavailable >= 1 : Number.parseFloat(maxUnavailable) >= 100;
  // Without a surge, the controller takes one pod down even where a percentage rounds to none.
  const dropsOldPod = maySpareOne || Number.parseFloat(String(maxSurge)) === 0;
  if (spec?.paused) throw new CannotSurge(`Deployment ${metadata.name} is paused.`);
  if (spec?.strategy?.type === 'Recreate' || dropsOldPod) {
    throw new CannotSurge(
      `Deployment ${metadata.name} stops its old pod first. Give it a RollingUpdate strategy with maxUnavailable 0 and maxSurge 1.`,
    );
  }
  const annotations = { [UPDATER_ANNOTATIONS.restartedAt.key]: new Date(atMs).toISOString() };
  const patch = { metadata: { uid: metadata.uid }, spec: { template: { metadata: { annotations } } } };
  await kube.patch(API.deployments, metadata, patch, CALL);
}
