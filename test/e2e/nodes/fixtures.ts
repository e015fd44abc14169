import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { deployment, eventually, node } from '../../support/index.ts';
import type { Api, SnugProcess, TestCluster } from '../../support/index.ts';

export const REMOVAL_TAINT = 'ToBeDeletedByClusterAutoscaler';
export const QUICK_SCANS = ['--scan-interval=500ms'];
export const QUICK_REMOVALS = [
  ...QUICK_SCANS,
  '--scale-down-unneeded-time=1s',
  '--scale-down-delay-after-add=0s',
  '--scale-down-delay-after-failure=0s',
  '--node-delete-delay-after-taint=200ms',
];

export function configMap(name: string, data: Record<string, string>) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'kube-system' }, data };
}

/** The kwok provider's two ConfigMaps, and the environment that selects them. */
export function kwokMaps(name: string, templates: string, { key = 'pool', skipTaint = true } = {}) {
  const config = stringify({
    readNodesFrom: 'configmap',
    nodegroups: { fromNodeLabelKey: key },
    nodes: { skipTaint },
    configmap: { name: `${name}-templates` },
  });
  return {
    maps: [configMap(name, { config }), configMap(`${name}-templates`, { templates })],
    env: { KWOK_PROVIDER_CONFIGMAP: name, POD_NAMESPACE: 'kube-system' },
  };
}

/** A 4-CPU node of the kwok provider's group `pool`. It serves as a template too. */
export function poolNode(name: string, pool: string, { min = 0, max = 5 } = {}) {
  const made = node(name, { cpu: '4', memory: '16Gi', pods: 110, labels: { pool } });
  made.spec.providerID = `kwok:${name}`;
  made.metadata.annotations['cluster-autoscaler.kwok.nodegroup/min-count'] = String(min);
  made.metadata.annotations['cluster-autoscaler.kwok.nodegroup/max-count'] = String(max);
  return made;
}

/** Two replicas that must run on different kwok nodes. */
export function replicasApart() {
  const isKwok = { matchExpressions: [{ key: 'type', operator: 'In', values: ['kwok'] }] };
  const apart = { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'kubernetes.io/hostname' };
  const affinity = {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [isKwok] } },
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] },
  };
  return deployment('web', { requests: {}, podSpec: { affinity } });
}

export function taintKeys({ spec }: any): string[] {
  return (spec.taints ?? []).map(({ key }: any) => key);
}

export async function nodeNames(cluster: TestCluster, selector: string): Promise<string[]> {
  return (await cluster.api.list('Node', selector)).map(({ metadata }) => metadata.name);
}

/** To show that nothing happens: lets the process make two more whole scans. */
export async function moreScans(scaler: SnugProcess): Promise<void> {
  const before = await scaler.metric('snug_nodes_scans_total');
  await eventually(async () => (await scaler.metric('snug_nodes_scans_total')) >= before + 3);
}

/** Waits for an event of this reason, on an object whose name starts so, whose message matches. */
export function eventAbout(api: Api, name: string, reason: string, pattern: RegExp): Promise<void> {
  return eventually(async () => {
    const messages = (await api.list('Event'))
      .filter((event) => event.involvedObject.name.startsWith(name) && event.reason === reason)
      .map(({ message }) => message);
    assert.match(messages.join('\n'), pattern);
  });
}
