// Builders for this folder's tests.
import { DEFAULT_UPDATE_SETTINGS, planUpdates } from './index.ts';

export const NOW = Date.parse('2027-01-06T12:00:00Z'); // a Wednesday
export const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();

export function pod(name, options = {}) {
  const {
    requests = { cpu: '100m' },
    limits,
    ready = true,
    ageSeconds = 60,
    annotations,
    owner = 'web-1',
  } = options;
  const containers = options.containers ?? [
    { name: 'app', resources: { requests, limits }, ...options.container },
  ];
  return {
    metadata: {
      name,
      namespace: 'shop',
      uid: name,
      labels: { app: 'web' },
      annotations,
      creationTimestamp: ago(ageSeconds),
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: owner, uid: owner, controller: true },
      ],
      ...options.metadata,
    },
    spec: { nodeName: 'node-1', containers, ...options.spec },
    status: {
      phase: 'Running',
      startTime: ago(ageSeconds),
      conditions: [
        { type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: ago(ageSeconds) },
        ...(options.conditions ?? []),
      ],
      containerStatuses: containers.map((container) => ({
        name: container.name,
        state: { running: {} },
        resources: container.resources,
        ...options.containerStatus,
      })),
    },
  };
}

export const pods = (count, options) =>
  Array.from({ length: count }, (_, index) => pod(`p${index}`, options));

export function pendingPod(name, requests) {
  const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }];
  return {
    ...pod(name, { requests, spec: { nodeName: undefined } }),
    status: { phase: 'Pending', conditions },
  };
}

export function oomKilled({ secondsAgo = 5, ranSeconds = 2, running = false } = {}) {
  const terminated = {
    reason: 'OOMKilled',
    startedAt: ago(secondsAgo + ranSeconds),
    finishedAt: ago(secondsAgo),
  };
  return {
    ready: running,
    containerStatus: { state: running ? { running: {} } : { waiting: {} }, lastState: { terminated } },
  };
}

export function vpa({
  mode = 'Recreate',
  target = { cpu: '300m' },
  annotations,
  policy,
  spec,
  ...rest
} = {}) {
  const { lowerBound = target, upperBound = target } = rest;
  const containerRecommendations = rest.recommendations ?? [
    { containerName: 'app', target, lowerBound, upperBound },
  ];
  return {
    metadata: { name: 'web', namespace: 'shop', annotations, creationTimestamp: ago(3600) },
    spec: { updatePolicy: { updateMode: mode, ...policy }, ...spec },
    status: { recommendation: { containerRecommendations } },
  };
}

export function plan({
  settings,
  replicas,
  owner,
  nowMs = NOW,
  inFlight = [],
  setbacks = [],
  failure,
  ...given
} = {}) {
  const snapshot = { vpa: vpa(), pods: pods(2), ...given };
  const controller = {
    apiVersion: 'apps/v1',
    metadata: { name: 'web' },
    replicas: replicas ?? snapshot.pods.length,
    ...owner,
  };
  return planUpdates(
    {
      target: { ...controller, kind: 'Deployment' },
      ownersOf: () => [{ ...controller, kind: 'ReplicaSet' }],
      memory: { inFlight, setbacks: new Map(setbacks), failure },
      ...snapshot,
    },
    { ...DEFAULT_UPDATE_SETTINGS, ...settings },
    nowMs,
  );
}

/** Each verdict as `kind reason`, in order. */
export const outcomes = (given) => plan(given).verdicts.map(({ kind, reason }) => `${kind} ${reason}`);
