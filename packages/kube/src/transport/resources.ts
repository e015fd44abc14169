export interface ApiResource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

function resource(apiVersion: string, kind: string, plural: string, namespaced = true): ApiResource {
  return { apiVersion, kind, plural, namespaced };
}

export const API = {
  configMaps: resource('v1', 'ConfigMap', 'configmaps'),
  events: resource('v1', 'Event', 'events'),
  limitRanges: resource('v1', 'LimitRange', 'limitranges'),
  namespaces: resource('v1', 'Namespace', 'namespaces', false),
  nodes: resource('v1', 'Node', 'nodes', false),
  persistentVolumeClaims: resource('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims'),
  persistentVolumes: resource('v1', 'PersistentVolume', 'persistentvolumes', false),
  pods: resource('v1', 'Pod', 'pods'),
  replicationControllers: resource('v1', 'ReplicationController', 'replicationcontrollers'),
  resourceQuotas: resource('v1', 'ResourceQuota', 'resourcequotas'),
  secrets: resource('v1', 'Secret', 'secrets'),
  services: resource('v1', 'Service', 'services'),
  daemonSets: resource('apps/v1', 'DaemonSet', 'daemonsets'),
  deployments: resource('apps/v1', 'Deployment', 'deployments'),
  replicaSets: resource('apps/v1', 'ReplicaSet', 'replicasets'),
  statefulSets: resource('apps/v1', 'StatefulSet', 'statefulsets'),
  cronJobs: resource('batch/v1', 'CronJob', 'cronjobs'),
  jobs: resource('batch/v1', 'Job', 'jobs'),
  apiServices: resource('apiregistration.k8s.io/v1', 'APIService', 'apiservices', false),
  crds: resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions', false),
  hpas: resource('autoscaling/v2', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers'),
  leases: resource('coordination.k8s.io/v1', 'Lease', 'leases'),
  podDisruptionBudgets: resource('policy/v1', 'PodDisruptionBudget', 'poddisruptionbudgets'),
  podMetrics: resource('metrics.k8s.io/v1beta1', 'PodMetrics', 'pods'),
  mutatingWebhooks: resource(
    'admissionregistration.k8s.io/v1',
    'MutatingWebhookConfiguration',
    'mutatingwebhookconfigurations',
    false,
  ),
  vpas: resource('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'verticalpodautoscalers'),
  checkpoints: resource(
    'autoscaling.k8s.io/v1',
    'VerticalPodAutoscalerCheckpoint',
    'verticalpodautoscalercheckpoints',
  ),
};

/** As the `accept` of a list, it leaves out all but each object's metadata. */
export const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

/** An object's `metadata` is one. */
export interface Locator {
  namespace?: string;
  name?: string;
}

export function versionPath(apiVersion: string): string {
  const escaped = apiVersion.split('/').map(encodeURIComponent).join('/');
  return apiVersion.includes('/') ? `/apis/${escaped}` : `/api/${escaped}`;
}

export function pathOf(
  resource: ApiResource,
  { namespace, name }: Locator = {},
  subresource?: string,
): string {
  let path = versionPath(resource.apiVersion);
  if (namespace && resource.namespaced) path += `/namespaces/${encodeURIComponent(namespace)}`;
  path += `/${resource.plural}`;
  if (name !== undefined) path += `/${encodeURIComponent(name)}`;
  return subresource ? `${path}/${subresource}` : path;
}
