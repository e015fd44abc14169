// Builders for this folder's tests.
import { NOW, node, snapshotOf } from '../fit/builders.test.ts';
import { replacementOf } from '../fit/index.ts';
import { decideScaling, templateOf } from './index.ts';

const MINUTES = 60_000;

export const SETTINGS = {
  utilisationThreshold: 0.5,
  gpuUtilisationThreshold: 0.5,
  unneededMs: 10 * MINUTES,
  unreadyMs: 20 * MINUTES,
  provisionMs: 15 * MINUTES,
  maxNodesTotal: 0,
  millicoresTotal: { min: 0, max: Infinity },
  memoryBytesTotal: { min: 0, max: Infinity },
  maxUnreadyPercentage: 45,
  okUnreadyCount: 3,
  expendablePriorityCutoff: -10,
  newPodDelayMs: 0,
  expanders: ['least-waste'],
  maxNodesPerScaleUp: 1000,
  startupTaints: [],
  statusTaints: [],
  backOff: { initialMs: 5 * MINUTES, maxMs: 30 * MINUTES, resetMs: 180 * MINUTES },
  scaleDownEnabled: true,
  scaleDownUnready: true,
  delayAfterMs: { add: 10 * MINUTES, delete: 0, failure: 3 * MINUTES },
  maxParallelRemovals: 10,
  maxParallelDrains: 1,
  skipSystemPods: true,
  systemPodTimeoutMs: 60 * MINUTES,
  skipLocalStorage: true,
  skipCustomControllers: true,
  minReplicaCount: 0,
  evictionTolerance: 0.5,
  evictDaemonsFrom: { occupied: true, empty: false },
};

/** `shape` describes its next node. */
export function group(id, { nodes = [], shape, ...fields } = {}) {
  return {
    id,
    minSize: 0,
    maxSize: 10,
    targetSize: nodes.length,
    awaited: 0,
    members: nodes.map((nodeName) => ({ nodeName })),
    description: { kind: 'exact', node: node('', shape) },
    ...fields,
  };
}

export function situation({
  nodes = [],
  pods = [],
  groups = [],
  daemonSets = [],
  budgets = [],
  settings,
  ...rest
}) {
  const snapshot = snapshotOf(nodes, pods);
  const sources = { snapshot, daemonSets, nowMs: NOW, settings: { ...SETTINGS, ...settings } };
  return {
    ...sources,
    groups: groups.map((each) => ({ ...each, template: templateOf(each, undefined, sources)?.template })),
    pending: pods.filter(({ spec }) => !spec.nodeName),
    orders: [],
    priorities: [],
    random: () => 0,
    removals: new Map(),
    failedRemovals: new Map(),
    unneededSinceMs: new Map(),
    controller: () => ({ replicas: 2, healthy: 2 }),
    budgetsIn: () => budgets,
    successorOf: replacementOf,
    ...rest,
  };
}

export const decide = (options) => decideScaling(situation(options));

export const budget = (disruptionsAllowed, name = 'web') => ({
  metadata: { name },
  spec: { selector: { matchLabels: { app: 'web' } } },
  status: { disruptionsAllowed },
});
