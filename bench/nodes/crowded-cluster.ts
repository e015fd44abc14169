import type { Node, Pod } from '@snug/core/api';
import { FitSnapshot, HOSTNAME_LABEL, replacementOf } from '@snug/core/fit';
import { templateOf, type GroupState, type Situation } from '@snug/core/node-groups';
import { scalingSettingsOf } from '../../packages/cli/src/flags/nodes-settings.ts';
import { NODES_FLAGS } from '../../packages/cli/src/flags/nodes.ts';
import { parseArguments } from '../../packages/cli/src/syntax/parse-arguments.ts';
import { QUIET_SITUATION } from '../../test/fixtures/quiet-situation.ts';

export interface Crowd {
  nodes: number;
  /** Twenty leave a node about a fifth of its CPU. */
  podsPerNode: number;
  pending: number;
  /** Of each pending workload. Running ones have ten. */
  replicas: number;
}

const ZONE_LABEL = 'topology.kubernetes.io/zone';
const GROUPS = 6;
const RUNNING_REPLICAS = 10;

function nodeOf(index: number): Node {
  const name = `node-${index}`;
  const labels = { [HOSTNAME_LABEL]: name, [ZONE_LABEL]: `zone-${index % 3}` };
  const allocatable = { cpu: '8', memory: index % 2 ? '32Gi' : '64Gi', pods: '110' };
  return {
    metadata: { name, labels, creationTimestamp: '2026-01-01T00:00:00Z' },
    status: { allocatable, conditions: [{ type: 'Ready', status: 'True' }] },
  };
}

/** Every fifth workload keeps its pods on different nodes, and every fifth spreads them over the zones. */
function podOf(name: string, app: string, variant: number, millicores: number, nodeName?: string): Pod {
  const labelSelector = { matchLabels: { app } };
  const apart = [{ topologyKey: HOSTNAME_LABEL, labelSelector }];
  const spread = [{ topologyKey: ZONE_LABEL, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector }];
  const kind = app === 'agent' ? 'DaemonSet' : 'ReplicaSet';
  const ownerReferences = [{ apiVersion: 'apps/v1', kind, name: app, uid: app, controller: true }];
  return {
    metadata: { name, namespace: `team-${variant % 10}`, labels: { app }, ownerReferences },
    spec: {
      nodeName,
      containers: [{ name: 'app', resources: { requests: { cpu: `${millicores}m`, memory: '512Mi' } } }],
      ...(variant % 5 === 1 && {
        affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } },
      }),
      ...(variant % 5 === 2 && { topologySpreadConstraints: spread }),
    },
    status: {
      conditions: nodeName ? [] : [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }],
    },
  };
}

/** Nodes of 8 CPUs in six groups and three zones, each with a daemon, under `snug nodes`' default flags. */
export function crowdedCluster(crowd: Crowd): { situation: Situation; running: Pod[] } {
  const invocation = parseArguments(NODES_FLAGS, []);
  if (invocation === 'help') throw new Error('No flag was given');
  const snapshot = new FitSnapshot(Date.now);
  const sources = {
    snapshot,
    settings: scalingSettingsOf(invocation.flags),
    nowMs: Date.now(),
    daemonSets: [],
  };
  const times = <T>(length: number, make: (index: number) => T): T[] =>
    Array.from({ length }, (_, index) => make(index));

  const names = times(crowd.nodes, (index) => snapshot.setNode(nodeOf(index)).name);
  const running = times(crowd.nodes * crowd.podsPerNode, (index) => {
    const workload = Math.floor(index / RUNNING_REPLICAS);
    return podOf(`running-${index}`, `old-${workload}`, workload, 300, names[index % names.length]);
  });
  for (const pod of [...running, ...names.map((name) => podOf(`agent-${name}`, 'agent', 0, 200, name))]) {
    snapshot.setPod(pod);
  }
  const pending = times(crowd.pending, (index) => {
    const workload = Math.floor(index / crowd.replicas);
    return podOf(`pending-${index}`, `new-${workload}`, workload, 1000 + ((workload * 731) % 2500));
  });
  const groups = times(GROUPS, (index): GroupState => {
    const members = names
      .filter((_, position) => position % GROUPS === index)
      .map((nodeName) => ({ nodeName }));
    const description = { kind: 'missing', why: 'it has nodes to copy' } as const;
    const group = {
      id: `group-${index}`,
      minSize: 0,
      maxSize: 2000,
      targetSize: members.length,
      members,
      description,
    };
    return { ...group, awaited: 0, template: templateOf(group, undefined, sources)?.template };
  });
  const situation: Situation = {
    ...sources,
    groups,
    pending,
    ...QUIET_SITUATION,
    controller: () => ({ replicas: RUNNING_REPLICAS, healthy: RUNNING_REPLICAS }),
    budgetsIn: () => [],
    successorOf: (pod) => replacementOf(pod),
  };
  return { situation, running };
}
