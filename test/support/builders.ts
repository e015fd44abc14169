// Each builder gives a plain manifest. For anything that its options lack, change the manifest.

export type Quantities = Record<string, string>;

export interface NodeOptions {
  cpu?: string;
  memory?: string;
  pods?: number;
  labels?: Record<string, string>;
  taints?: object[];
  /** Leaves out the annotation that marks a kwok node. kwok still runs its pods. */
  real?: boolean;
}

export function node(name: string, options: NodeOptions = {}): any {
  const { cpu = '64', memory = '256Gi', pods = 500, labels, taints, real } = options;
  const size = { cpu, memory, pods: String(pods) };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name,
      labels: {
        'kubernetes.io/hostname': name,
        'kubernetes.io/os': 'linux',
        ...(!real && { type: 'kwok' }),
        ...labels,
      },
      annotations: {
        'metrics.k8s.io/resource-metrics-path': `/metrics/nodes/${name}/metrics/resource`,
        ...(!real && { 'kwok.x-k8s.io/node': 'fake' }),
      },
    },
    spec: { taints },
    // metrics-server dials this address.
    status: { addresses: [{ type: 'InternalIP', address: '127.0.0.1' }], allocatable: size, capacity: size },
  };
}

export function container(name: string, requests?: Quantities, limits?: Quantities): any {
  return { name, image: 'example', resources: { requests, limits } };
}

export function usageAnnotations({ cpu, memory }: Quantities = {}): Record<string, string | undefined> {
  return { 'kwok.x-k8s.io/usage-cpu': cpu, 'kwok.x-k8s.io/usage-memory': memory };
}

export interface PodOptions {
  /** Of the one container, `app`. By default it requests 100m of CPU. */
  requests?: Quantities;
  limits?: Quantities;
  /** In place of that container. */
  containers?: object[];
  usage?: Quantities;
  annotations?: Record<string, string>;
  /** Further fields of the pod's spec. */
  podSpec?: object;
}

/** Its pods have the label `app=<name>`. */
export function podTemplate(name: string, options: PodOptions = {}): any {
  const { requests = { cpu: '100m' }, limits, usage, annotations, podSpec } = options;
  return {
    metadata: { labels: { app: name }, annotations: { ...usageAnnotations(usage), ...annotations } },
    spec: { containers: options.containers ?? [container('app', requests, limits)], ...podSpec },
  };
}

export function pod(name: string, options?: PodOptions): any {
  const { metadata, spec } = podTemplate(name, options);
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, ...metadata }, spec };
}

export interface WorkloadOptions extends PodOptions {
  /** Two by default. */
  replicas?: number;
  /** Further fields of the workload's spec. */
  spec?: object;
}

export function workload(
  kind: 'Deployment' | 'StatefulSet' | 'ReplicaSet' | 'DaemonSet',
  name: string,
  options: WorkloadOptions = {},
): any {
  const replicas = kind === 'DaemonSet' ? undefined : (options.replicas ?? 2);
  const selector = { matchLabels: { app: name } };
  const spec = { replicas, selector, template: podTemplate(name, options), ...options.spec };
  return { apiVersion: 'apps/v1', kind, metadata: { name }, spec };
}

export function deployment(name: string, options?: WorkloadOptions): any {
  return workload('Deployment', name, options);
}

export interface VpaOptions {
  /** `Recreate` by default. */
  mode?: string;
  /** The Deployment of the same name by default. */
  target?: { apiVersion?: string; kind?: string; name?: string };
  /** Further fields of `updatePolicy`, such as `minReplicas`. */
  updatePolicy?: object;
  containerPolicies?: object[];
  annotations?: Record<string, string>;
  /** Further fields of the spec. */
  spec?: object;
}

export function vpa(name: string, options: VpaOptions = {}): any {
  const { mode = 'Recreate', target, updatePolicy, containerPolicies, annotations, spec } = options;
  return {
    apiVersion: 'autoscaling.k8s.io/v1',
    kind: 'VerticalPodAutoscaler',
    metadata: { name, annotations },
    spec: {
      targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name, ...target },
      updatePolicy: { updateMode: mode, ...updatePolicy },
      resourcePolicy: containerPolicies && { containerPolicies },
      ...spec,
    },
  };
}

export function quota(hard: Quantities, spec: object = {}): any {
  return { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'compute' }, spec: { hard, ...spec } };
}

/** Scales the Deployment `web` on its utilisation of one resource. */
export function hpa(name: string, resource: string, averageUtilization: number, bounds: object): any {
  const target = { type: 'Utilization', averageUtilization };
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      metrics: [{ type: 'Resource', resource: { name: resource, target } }],
      ...bounds,
    },
  };
}
