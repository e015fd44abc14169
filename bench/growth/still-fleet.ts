import { formatTime } from '@snug/core/api';
import { Api, eventually, node, serveApiGroup, vpa, workload } from '../../test/support/index.ts';
import type { TestCluster, TestClusterOptions } from '../../test/support/index.ts';
import {
  AN_HOUR,
  fleetOf,
  forEach,
  NODE_SIZE,
  PODS_PER_NODE,
  PODS_PER_WORKLOAD,
  usualUsageOf,
} from '../support/fleet.ts';
import type { Member } from '../support/fleet.ts';
import { progress } from '../support/output.ts';

export const WITHOUT_CONTROLLERS: TestClusterOptions = {
  nodes: [],
  flags: { 'kube-controller-manager': { controllers: 'serviceaccount,nodelifecycle' } },
};

const wander = (value: number, share: number): number =>
  Math.round(value * (1 + share * (2 * Math.random() - 1)));

/**
 * The usual fleet, for sizes that the workload controllers and metrics-server cannot carry on a small machine.
 * This process writes their objects and serves the usage, so an evicted pod is not replaced.
 */
export class StillFleet {
  members: Member[] = [];
  private readonly namespaces = new Set<string>();

  constructor(private readonly cluster: TestCluster) {}

  async serveUsage(): Promise<void> {
    const server = await serveApiGroup(this.cluster, 'metrics.k8s.io', ({ pathname }) => {
      const [isList, namespace] = /(?:\/namespaces\/([^/]+))?\/pods$/.exec(pathname) ?? [];
      const items = isList ? this.readings(namespace) : [];
      return { code: 200, body: { apiVersion: 'metrics.k8s.io/v1beta1', kind: 'PodMetricsList', items } };
    });
    server.unref();
  }

  async growTo(size: number): Promise<void> {
    progress(`Growing to ${size} Deployments`);
    const first = this.members.length;
    const members = fleetOf(size);
    for (const { namespace } of members) {
      if (!this.namespaces.has(namespace))
        this.namespaces.add((await this.cluster.namespace(namespace)).name);
    }
    for (let index = first; index < size; index++) {
      if ((index * PODS_PER_WORKLOAD) % PODS_PER_NODE > 0) continue;
      await this.cluster.api.create(node(nodeOf(index), NODE_SIZE));
    }
    await forEach(members.slice(first), (member, offset) => this.addWorkload(member, first + offset));
    const pending = `${await this.cluster.api.path('Pod')}?fieldSelector=status.phase%3DPending&limit=1`;
    await eventually(
      async () => (await this.cluster.api.connection.send('GET', pending)).items.length === 0,
      {
        ...AN_HOUR,
        intervalMs: 5000,
      },
    );
    this.members = members;
  }

  /** Gives every workload a VPA in mode Off, with no trace of an earlier autoscaler. */
  async renewVpas(): Promise<void> {
    progress('Creating VPAs');
    const { api } = this.cluster;
    await api.delete('MutatingWebhookConfiguration', '');
    await forEach([...this.namespaces], async (namespace) => {
      for (const kind of ['VPA', 'VerticalPodAutoscalerCheckpoint'])
        await this.in(namespace).delete(kind, '');
    });
    await forEach(this.members, ({ namespace, name }) =>
      this.in(namespace).create(vpa(name, { mode: 'Off' })),
    );
  }

  private async addWorkload({ namespace, name }: Member, index: number): Promise<void> {
    const api = this.in(namespace);
    const replicas = PODS_PER_WORKLOAD;
    const counts = { observedGeneration: 1, replicas, readyReplicas: replicas, availableReplicas: replicas };
    let ownerReferences: object[] | undefined;
    for (const kind of ['Deployment', 'ReplicaSet'] as const) {
      const manifest = workload(kind, name, { replicas });
      const { metadata } = await api.create({ ...manifest, metadata: { name, ownerReferences } });
      const status = kind === 'Deployment' ? { ...counts, updatedReplicas: replicas } : counts;
      await api.patch(kind, `${name}/status`, { status });
      ownerReferences = [{ apiVersion: 'apps/v1', kind, name, uid: metadata.uid, controller: true }];
    }
    const { metadata, spec } = workload('ReplicaSet', name).spec.template;
    for (const podName of podNamesOf(name)) {
      await api.create({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { ...metadata, name: podName, ownerReferences },
        spec: { ...spec, nodeName: nodeOf(index) },
      });
    }
  }

  private readings(onlyIn: string | undefined): object[] {
    const timestamp = formatTime(Date.now());
    return this.members.flatMap(({ namespace, name }, index) => {
      if (onlyIn && namespace !== onlyIn) return [];
      const { millicores, mebibytes } = usualUsageOf(index);
      return podNamesOf(name).map((podName) => {
        const usage = { cpu: `${wander(millicores, 0.3)}m`, memory: `${wander(mebibytes, 0.1)}Mi` };
        const metadata = { name: podName, namespace, labels: { app: name } };
        return { metadata, timestamp, window: '30s', containers: [{ name: 'app', usage }] };
      });
    });
  }

  private in(namespace: string): Api {
    return new Api(this.cluster.api.connection, namespace);
  }
}

function nodeOf(workloadIndex: number): string {
  return `node-${Math.floor((workloadIndex * PODS_PER_WORKLOAD) / PODS_PER_NODE)}`;
}

function podNamesOf(name: string): string[] {
  return Array.from({ length: PODS_PER_WORKLOAD }, (_, index) => `${name}-${index}`);
}
