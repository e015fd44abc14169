import { SECOND_MS } from '../units/index.ts';
import { parseTime, type Condition, type KubeObject, type ResourceList, type StringMap } from './meta.ts';
import type { LabelSelector, Requirement } from './selector.ts';

const FIRST_STATUS_MS = 5 * SECOND_MS;

export interface ResourceRequirements {
  requests?: ResourceList;
  limits?: ResourceList;
}

export interface Container {
  name: string;
  resources?: ResourceRequirements;
  /** `Always` makes an init container a native sidecar. */
  restartPolicy?: string;
  resizePolicy?: { resourceName: string; restartPolicy: string }[];
  ports?: { containerPort?: number; hostPort?: number; hostIP?: string; protocol?: string }[];
}

export interface ContainerState {
  running?: { startedAt?: string };
  waiting?: { reason?: string };
  terminated?: { reason?: string; exitCode?: number; startedAt?: string; finishedAt?: string };
}

export interface ContainerStatus {
  name: string;
  ready?: boolean;
  restartCount?: number;
  state?: ContainerState;
  lastState?: ContainerState;
  resources?: ResourceRequirements;
  allocatedResources?: ResourceList;
}

export interface NodeSelector {
  nodeSelectorTerms: { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[];
}

export interface PodAffinityTerm {
  topologyKey: string;
  labelSelector?: LabelSelector;
  namespaces?: string[];
  namespaceSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

export interface TopologySpreadConstraint {
  topologyKey: string;
  maxSkew: number;
  whenUnsatisfiable: string;
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  minDomains?: number;
  nodeAffinityPolicy?: string;
  nodeTaintsPolicy?: string;
}

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

export interface Volume {
  name: string;
  persistentVolumeClaim?: { claimName: string };
  ephemeral?: object;
  emptyDir?: { medium?: string };
  hostPath?: object;
}

export interface PodSpec {
  containers: Container[];
  initContainers?: Container[];
  resources?: ResourceRequirements;
  overhead?: ResourceList;
  restartPolicy?: string;
  activeDeadlineSeconds?: number;
  terminationGracePeriodSeconds?: number;
  os?: { name: string };
  nodeName?: string;
  nodeSelector?: StringMap;
  affinity?: {
    nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector };
    podAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[] };
    podAntiAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[] };
  };
  tolerations?: Toleration[];
  topologySpreadConstraints?: TopologySpreadConstraint[];
  hostNetwork?: boolean;
  priority?: number;
  preemptionPolicy?: string;
  priorityClassName?: string;
  schedulerName?: string;
  schedulingGates?: { name: string }[];
  resourceClaims?: { name: string }[];
  volumes?: Volume[];
}

export interface PodStatus {
  phase?: string;
  reason?: string;
  startTime?: string;
  qosClass?: string;
  nominatedNodeName?: string;
  conditions?: Condition[];
  containerStatuses?: ContainerStatus[];
  initContainerStatuses?: ContainerStatus[];
  /** The scheduler has met a request like `nvidia.com/gpu` with a resource claim, so the node need not list it. */
  extendedResourceClaimStatus?: { resourceClaimName: string };
}

export interface Pod extends KubeObject {
  spec: PodSpec;
  status?: PodStatus;
}

export interface PodTemplate {
  metadata?: { labels?: StringMap; annotations?: StringMap };
  spec: PodSpec;
}

export function isLive(pod: Pod): boolean {
  return !isTerminating(pod) && !isFinished(pod);
}

export function isFinished(pod: Pod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

/** Through the Eviction API, by anybody. */
export function wasEvicted(pod: Pod): boolean {
  return podCondition(pod, 'DisruptionTarget')?.reason === 'EvictionByEvictionAPI';
}

const DEFAULT_GRACE_SECONDS = 30;

export function graceSecondsOf({ spec }: Pod): number {
  return spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
}

export function isTerminating(pod: Pod): boolean {
  return pod.metadata.deletionTimestamp !== undefined;
}

export function podCondition(pod: Pod, type: string): Condition | undefined {
  return pod.status?.conditions?.find((condition) => condition.type === type);
}

export function isReady(pod: Pod): boolean {
  return podCondition(pod, 'Ready')?.status === 'True';
}

/** When a Ready pod has been so for its workload's `minReadySeconds`. */
export function availableAtMs(pod: Pod, minReadySeconds: number): number {
  return (parseTime(podCondition(pod, 'Ready')?.lastTransitionTime) ?? 0) + minReadySeconds * 1000;
}

/** A live pod for which the scheduler has found no node. */
export function isUnschedulable(pod: Pod): boolean {
  if (pod.spec.nodeName || isTerminating(pod) || isFinished(pod)) return false;
  const scheduled = podCondition(pod, 'PodScheduled');
  return scheduled?.status === 'False' && scheduled.reason === 'Unschedulable';
}

/** The scheduler has turned the pod down on at least one node for its size. */
export function lacksRoom(pod: Pod): boolean {
  return (
    isUnschedulable(pod) &&
    /Insufficient (cpu|memory)\b/.test(podCondition(pod, 'PodScheduled')?.message ?? '')
  );
}

export function allContainers({ spec }: Pick<Pod, 'spec'>): readonly Container[] {
  return spec.initContainers ? [...spec.containers, ...spec.initContainers] : spec.containers;
}

export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === 'Always';
}

export function restartsToResize({ resizePolicy = [] }: Container, resource: string): boolean {
  return resizePolicy.some(
    ({ resourceName, restartPolicy }) => resourceName === resource && restartPolicy === 'RestartContainer',
  );
}

export function containerStatus(pod: Pod, name: string): ContainerStatus | undefined {
  const isNamed = (status: ContainerStatus): boolean => status.name === name;
  return pod.status?.containerStatuses?.find(isNamed) ?? pod.status?.initContainerStatuses?.find(isNamed);
}

/** Until then, a status without the containers' resources does not show that the node cannot resize. */
export function firstStatusEndMs(pod: Pod): number {
  return (parseTime(pod.status?.startTime) ?? 0) + FIRST_STATUS_MS;
}

/** What the kubelet has applied, which trails the spec during a resize. */
export function currentResources(pod: Pod, container: Container): ResourceRequirements {
  const { resources, allocatedResources } = containerStatus(pod, container.name) ?? {};
  const cpu = allocatedResources?.cpu;
  if (!resources || cpu === undefined || cpu === resources.requests?.cpu)
    return resources ?? container.resources ?? {};
  // The CPU request is read back from the runtime, where a plugin may have changed it for good.
  const isResizing = podCondition(pod, 'PodResizeInProgress')?.status === 'True';
  return isResizing ? resources : { ...resources, requests: { ...resources.requests, cpu } };
}

export function resourcesIn(pod: Pod | undefined, containerName: string): Container['resources'] {
  const isNamed = ({ name }: Container): boolean => name === containerName;
  const container = pod?.spec.containers.find(isNamed) ?? pod?.spec.initContainers?.find(isNamed);
  return pod && container && currentResources(pod, container);
}

type Termination = NonNullable<ContainerState['terminated']>;

/** The OOM kills that a container's status shows, the earlier first. */
export function oomTerminations(pod: Pod, name: string): Termination[] {
  const status = containerStatus(pod, name);
  return [status?.lastState?.terminated, status?.state?.terminated].filter(
    (termination): termination is Termination => termination?.reason === 'OOMKilled',
  );
}

/** Of those made in the same second, the last. */
export function newestOf(pods: readonly Pod[]): Pod | undefined {
  const bornAt = ({ metadata }: Pod): string => metadata.creationTimestamp ?? '';
  return pods.toSorted((a, b) => bornAt(a).localeCompare(bornAt(b))).at(-1);
}
