import type {
  Container,
  ContainerStatus,
  Pod,
  PodSpec,
  PodStatus,
  PodTemplate,
  Volume,
} from '@snug/core/api';
import { INLINE_DISKS } from '@snug/core/fit';
import { pick, slimAnnotations, slimCondition, slimMeta } from './meta.ts';

const SPEC_FIELDS = [
  'nodeName',
  'restartPolicy',
  'schedulerName',
  'priority',
  'preemptionPolicy',
  'tolerations',
  'terminationGracePeriodSeconds',
  'resources',
  'overhead',
  'activeDeadlineSeconds',
  'os',
  'nodeSelector',
  'affinity',
  'topologySpreadConstraints',
  'hostNetwork',
  'priorityClassName',
  'schedulingGates',
  'resourceClaims',
] as const;

const PLACED_VOLUMES = ['persistentVolumeClaim', 'ephemeral', 'emptyDir', 'hostPath', ...INLINE_DISKS];

const CONDITION_TYPES = new Set([
  'Ready',
  'PodScheduled',
  'PodResizePending',
  'PodResizeInProgress',
  'DisruptionTarget',
]);

export function slimPod(raw: Pod): Pod {
  return {
    metadata: slimMeta(raw),
    spec: slimPodSpec(raw.spec),
    status: raw.status && slimStatus(raw.status),
  };
}

export function slimTemplate({ metadata, spec }: PodTemplate): PodTemplate {
  return {
    metadata: { labels: metadata?.labels, annotations: slimAnnotations(metadata?.annotations) },
    spec: slimPodSpec(spec),
  };
}

function slimPodSpec(raw: PodSpec): PodSpec {
  const toSlim = (container: Container): Container => slimContainer(container, raw.hostNetwork === true);
  const spec: PodSpec = Object.assign(pick(raw, SPEC_FIELDS), { containers: raw.containers.map(toSlim) });
  if (raw.initContainers) spec.initContainers = raw.initContainers.map(toSlim);
  const volumes = raw.volumes?.filter(affectsPlacement);
  if (volumes?.length) spec.volumes = volumes;
  return spec;
}

function slimContainer(raw: Container, hasHostNetwork: boolean): Container {
  const container: Container = pick(raw, ['name', 'resources', 'restartPolicy', 'resizePolicy']);
  const hostPorts = raw.ports?.filter((port) => hasHostNetwork || port.hostPort);
  if (hostPorts?.length) container.ports = hostPorts;
  return container;
}

function affectsPlacement(volume: Volume): boolean {
  return PLACED_VOLUMES.some((source) => source in volume);
}

function slimStatus(raw: PodStatus): PodStatus {
  const status: PodStatus = pick(raw, ['phase', 'startTime', 'qosClass', 'reason', 'nominatedNodeName']);
  status.conditions = raw.conditions?.filter(({ type }) => CONDITION_TYPES.has(type)).map(slimCondition);
  status.containerStatuses = raw.containerStatuses?.map(slimContainerStatus);
  if (raw.extendedResourceClaimStatus)
    status.extendedResourceClaimStatus = pick(raw.extendedResourceClaimStatus, ['resourceClaimName']);
  if (raw.initContainerStatuses)
    status.initContainerStatuses = raw.initContainerStatuses.map(slimContainerStatus);
  return status;
}

function slimContainerStatus(raw: ContainerStatus): ContainerStatus {
  const status: ContainerStatus = pick(raw, [
    'name',
    'ready',
    'restartCount',
    'state',
    'resources',
    'allocatedResources',
  ]);
  if (raw.lastState?.terminated) status.lastState = raw.lastState;
  return status;
}
