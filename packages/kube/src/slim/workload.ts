import type { Condition, KubeObject, LabelSelector, PodTemplate, StringMap, Workload } from '@snug/core/api';
import type { ApiResource } from '../transport/resources.ts';
import { slimMeta } from './meta.ts';
import { slimTemplate } from './pod.ts';

const LONGEST_FAILURE = 600;
const REVISION_LABEL = 'controller-revision-hash';

/** The fields of all the built-in controllers; custom ones mostly use the same names. */
export interface RawWorkload extends KubeObject {
  spec?: {
    replicas?: number;
    parallelism?: number;
    paused?: boolean;
    minReadySeconds?: number;
    podManagementPolicy?: string;
    ordinals?: { start?: number };
    selector?: LabelSelector | StringMap;
    template?: PodTemplate;
    jobTemplate?: { spec?: { template?: PodTemplate } };
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number; maxSurge?: number | string } };
  };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    currentRevision?: string;
    updateRevision?: string;
    desiredNumberScheduled?: number;
    currentNumberScheduled?: number;
    updatedNumberScheduled?: number;
    conditions?: Condition[];
  };
}

export function slimWorkload({ apiVersion, kind }: ApiResource, raw: RawWorkload): Workload {
  const { spec = {}, status = {} } = raw;
  const template = spec.template ?? spec.jobTemplate?.spec?.template;
  // A Deployment keeps ten of these, and nothing reads their templates.
  const isRetired =
    kind === 'ReplicaSet' && spec.replicas === 0 && !status.replicas && raw.metadata.ownerReferences;
  const replicas = spec.replicas ?? spec.parallelism ?? status.desiredNumberScheduled;
  const workload: Workload = {
    apiVersion,
    kind,
    metadata: slimMeta(raw),
    replicas: typeof replicas === 'number' ? replicas : undefined,
    selector: selectorOf(spec.selector ?? template?.metadata?.labels),
    template:
      template && Array.isArray(template.spec?.containers) && !isRetired ? slimTemplate(template) : undefined,
    rollingOut: apiVersion === 'apps/v1' && isRollingOut(kind, raw),
  };
  if (typeof spec.minReadySeconds === 'number') workload.minReadySeconds = spec.minReadySeconds;
  if (apiVersion !== 'apps/v1') return workload;
  if (spec.paused) workload.isPaused = true;
  const failure = status.conditions?.find((each) => each.reason === 'FailedCreate' && each.status === 'True');
  if (failure?.message) workload.creationFailure = failure.message.slice(0, LONGEST_FAILURE);
  if (kind === 'StatefulSet')
    workload.ordinals = {
      start: spec.ordinals?.start ?? 0,
      isOrdered: spec.podManagementPolicy !== 'Parallel',
    };
  if (Number.parseFloat(String(spec.updateStrategy?.rollingUpdate?.maxSurge)) > 0) workload.surges = true;
  if (spec.updateStrategy?.type === 'OnDelete') workload.stagedRevision = stagedRevisionOf(kind, raw);
  const partition = spec.updateStrategy?.rollingUpdate?.partition;
  if (workload.ordinals && partition && status.currentRevision) {
    const ordinal = workload.ordinals.start + partition;
    workload.partition = { ordinal, label: REVISION_LABEL, value: status.currentRevision };
  }
  return workload;
}

function stagedRevisionOf(kind: string, { metadata, status = {} }: RawWorkload): Workload['stagedRevision'] {
  if (kind === 'StatefulSet')
    return status.updateRevision ? { label: REVISION_LABEL, value: status.updateRevision } : undefined;
  // A DaemonSet's status names no revision. Its generation also moves with a rollback, which outdates no pod.
  const value = metadata.annotations?.['deprecated.daemonset.template.generation'];
  const hasOutdated = (status.updatedNumberScheduled ?? 0) < (status.currentNumberScheduled ?? 0);
  return value && hasOutdated ? { label: 'pod-template-generation', value } : undefined;
}

function selectorOf(selector: LabelSelector | StringMap | undefined): LabelSelector | undefined {
  if (typeof selector !== 'object' || selector === null) return undefined;
  const isLabelSelector = typeof (selector.matchLabels ?? selector.matchExpressions) === 'object';
  return isLabelSelector ? selector : { matchLabels: selector as StringMap };
}

/** Missing pods alone are no rollout: an eviction looks the same. Pods of an older template are. */
function isRollingOut(kind: string, { metadata, spec = {}, status = {} }: RawWorkload): boolean {
  if (kind === 'ReplicaSet' || spec.paused) return false;
  // Under `OnDelete` too: the status does not tell of a new template yet, but a replacement would get it.
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 0)) return true;
  if (spec.updateStrategy?.type === 'OnDelete') return false;
  const {
    replicas = 0,
    updatedReplicas = 0,
    currentNumberScheduled = 0,
    updatedNumberScheduled = 0,
  } = status;
  if (kind === 'DaemonSet') return updatedNumberScheduled < currentNumberScheduled;
  if (kind === 'Deployment') return updatedReplicas < replicas;
  const partition = spec.updateStrategy?.rollingUpdate?.partition ?? 0;
  return status.currentRevision !== status.updateRevision && updatedReplicas < replicas - partition;
}
