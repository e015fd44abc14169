// Builders for the tests of the fit model and of node groups.
import { FitSnapshot } from './index.ts';

export const NOW = Date.parse('2027-01-06T12:00:00Z');
export const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
export const HOST = 'kubernetes.io/hostname';

export function node(
  name,
  {
    cpu = '4',
    memory = '16Gi',
    pods = 110,
    more,
    labels,
    annotations,
    ageSeconds = 3600,
    ready = true,
    ...spec
  } = {},
) {
  return {
    metadata: { name, labels: { [HOST]: name, ...labels }, annotations, creationTimestamp: ago(ageSeconds) },
    spec,
    status: {
      allocatable: { cpu, memory, pods, ...more },
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: ago(ageSeconds) }],
    },
  };
}

export const owner = (kind, name = 'web', apiVersion = 'apps/v1') => [
  { apiVersion, kind, name, uid: `${apiVersion}/${kind}/${name}`, controller: true },
];

export function pod(name, { cpu, memory, on, app = 'web', metadata, status, ports, ...spec } = {}) {
  const requests = JSON.parse(JSON.stringify({ cpu, memory }));
  const condition = on
    ? { type: 'Ready', status: 'True' }
    : { type: 'PodScheduled', status: 'False', reason: 'Unschedulable' };
  return {
    metadata: {
      name,
      namespace: 'shop',
      uid: name,
      labels: { app },
      creationTimestamp: ago(600),
      ownerReferences: owner('ReplicaSet', app),
      ...metadata,
    },
    spec: { nodeName: on, containers: [{ name: 'app', resources: { requests }, ports }], ...spec },
    status: { conditions: [condition], ...status },
  };
}

export const daemon = (name, options) =>
  pod(name, { app: 'agent', metadata: { ownerReferences: owner('DaemonSet', 'agent') }, ...options });

export const mirror = (name, options) =>
  pod(name, {
    app: 'static',
    metadata: { annotations: { 'kubernetes.io/config.mirror': '' }, ownerReferences: [] },
    ...options,
  });

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export const apartFrom = (app, topologyKey = HOST) => ({
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { topologyKey, labelSelector: { matchLabels: { app } } },
    ],
  },
});

export const spreadOver = (topologyKey) => [
  {
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: { app: 'web' } },
  },
];

export function snapshotOf(nodes, pods = []) {
  const snapshot = new FitSnapshot(() => NOW);
  for (const each of nodes) snapshot.setNode(each);
  for (const each of pods) snapshot.setPod(each);
  return snapshot;
}
