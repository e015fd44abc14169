import { setTimeout as sleep } from 'node:timers/promises';
import { controllerReferences, looseCrd, node, pod, SCALE } from '../../support/index.ts';
import { taintKeys } from './fixtures.ts';

const GROUP = 'cluster.x-k8s.io';
const API_VERSION = `${GROUP}/v1beta2`;
export const STARTING = { key: `node.${GROUP}/uninitialized`, effect: 'NoSchedule' };
export const DELETE_MARK = `${GROUP}/delete-machine`;

export const CLUSTER_API_CRDS = [
  looseCrd(GROUP, 'v1beta2', 'MachineDeployment', { scale: SCALE }),
  looseCrd(GROUP, 'v1beta2', 'MachineSet', { scale: SCALE }),
  looseCrd(GROUP, 'v1beta2', 'Machine'),
  looseCrd(`infrastructure.${GROUP}`, 'v1beta2', 'FakeMachineTemplate'),
];

export interface WorkerOptions {
  replicas: number;
  min: number;
  slots?: number;
  /** How many DaemonSet pods a node waits for, before it takes other pods. */
  daemons?: number;
  annotations?: Record<string, string>;
}

/** The part of Cluster API's controllers that an autoscaler meets, for one MachineDeployment in its own namespace. */
export class StandInDeployment {
  /** `hang` makes machines that get no node; `fail` makes them fail. */
  boots: 'join' | 'hang' | 'fail' = 'join';
  makesMirrorPods = true;
  /** Every size that it has acted on, in order. */
  readonly sizes: number[] = [];
  private set: any;
  private made = 0;
  private running?: Promise<void>;
  private isStopped = false;

  constructor(
    readonly ns: any,
    readonly options: WorkerOptions,
  ) {}

  async start(): Promise<this> {
    const { replicas, min } = this.options;
    const annotations = {
      [`${GROUP}/cluster-api-autoscaler-node-group-min-size`]: String(min),
      [`${GROUP}/cluster-api-autoscaler-node-group-max-size`]: '5',
      'capacity.cluster-autoscaler.kubernetes.io/labels': `pool=${this.ns.name}`,
      ...this.options.annotations,
    };
    const infrastructureRef = {
      apiGroup: `infrastructure.${GROUP}`,
      kind: 'FakeMachineTemplate',
      name: 'workers',
    };
    const spec = { clusterName: 'test', replicas, template: { spec: { infrastructureRef } } };
    const owner = await this.create('MachineDeployment', { name: 'workers', annotations }, spec);
    this.set = await this.create(
      'MachineSet',
      { name: 'workers-1', ownerReferences: controllerReferences(owner) },
      spec,
    );
    this.running = this.run();
    return this;
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.running;
  }

  addMirrorPod(nodeName: string): Promise<any> {
    const annotations = { 'kubernetes.io/config.mirror': 'hash' };
    return this.ns.create(pod(`static-${nodeName}`, { requests: {}, annotations, podSpec: { nodeName } }));
  }

  private async run(): Promise<void> {
    while (!this.isStopped) {
      // A lost race with another writer is made good on the next round.
      await this.reconcile().catch(() => {});
      await sleep(300);
    }
  }

  private async reconcile(): Promise<void> {
    const { replicas } = (await this.ns.get('MachineDeployment', 'workers')).spec;
    if (replicas !== this.sizes.at(-1)) this.sizes.push(replicas);
    const rank = ({ metadata, status }: any) =>
      metadata.annotations?.[DELETE_MARK] ? 2 : Number(!status?.nodeRef);
    // Marked machines go first, then those without a node, then the oldest: the worst for a careless scaler.
    const machines = (await this.ns.list('Machine')).sort((a, b) => rank(b) - rank(a));
    for (const { metadata, status } of machines.splice(0, machines.length - replicas)) {
      if (status?.nodeRef) await this.ns.delete('Node', metadata.name);
      await this.ns.delete('Machine', metadata.name);
    }
    while (machines.length < replicas) {
      const metadata = {
        name: `${this.ns.name}-${++this.made}`,
        ownerReferences: controllerReferences(this.set),
      };
      machines.push(await this.create('Machine', metadata, { providerID: `fake://zone/${metadata.name}` }));
    }
    for (const machine of machines) await this.boot(machine);
  }

  private async boot({ metadata: { name }, status }: any): Promise<void> {
    if (status?.nodeRef) return this.open(name);
    if (this.boots === 'fail')
      await this.ns.patch('Machine', name, { status: { failureMessage: 'quota exceeded' } });
    if (this.boots !== 'join') return;
    const { slots = 110 } = this.options;
    const made = node(name, {
      cpu: '4',
      memory: '16Gi',
      pods: slots,
      labels: { pool: this.ns.name },
      taints: [STARTING],
    });
    await this.ns.create({ ...made, spec: { ...made.spec, providerID: `fake:///${name}` } });
    await this.ns.patch('Machine', name, { status: { nodeRef: { name } } });
    if (this.makesMirrorPods) await this.addMirrorPod(name);
  }

  private async open(name: string): Promise<void> {
    const current = await this.ns.get('Node', name);
    if (!taintKeys(current).includes(STARTING.key)) return;
    const daemons = (await this.ns.list('Pod', 'pod-template-generation')).filter(
      ({ spec }) => spec.nodeName === name,
    );
    if (daemons.length < (this.options.daemons ?? 0)) return;
    const taints = current.spec.taints.filter(({ key }) => key !== STARTING.key);
    await this.ns.patch('Node', name, {
      metadata: { resourceVersion: current.metadata.resourceVersion },
      spec: { taints },
    });
  }

  private create(kind: string, metadata: object, spec: object): Promise<any> {
    return this.ns.create({ apiVersion: API_VERSION, kind, metadata, spec });
  }
}
