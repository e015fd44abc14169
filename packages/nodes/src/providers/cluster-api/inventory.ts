import { keyOf, namespaceOf, type KubeObject, type Node } from '@snug/core/api';
import type { Member } from '@snug/core/node-groups';
import type { Machine, Scalable } from './objects.ts';

const REVISION_ANNOTATION = 'machinedeployment.clusters.x-k8s.io/revision';

export function idOf(scalable: Scalable): string {
  return `${scalable.kind}/${keyOf(scalable)}`;
}

/** Providers spell the front of an ID differently on machines and nodes, but Azure's scale sets repeat its end. */
function comparable(providerId = ''): string {
  const isScaleSet = /^azure:.*virtualMachineScaleSets/i.test(providerId);
  return isScaleSet ? providerId.toLowerCase() : providerId.slice(providerId.lastIndexOf('/') + 1);
}

/** One reading of Cluster API's objects, linked up: node to machine to group. */
export class Inventory {
  /** Those that nothing scalable owns. */
  readonly groups: Scalable[];
  private readonly byUid: Map<string | undefined, Scalable>;
  private readonly machinesByHandle = new Map<string, Machine>();
  private readonly poolsByProviderId = new Map<string, Scalable>();

  constructor(
    private readonly apiGroup: string,
    private readonly scalables: Scalable[],
    private readonly machines: Machine[],
  ) {
    this.byUid = new Map(scalables.map((scalable) => [scalable.metadata.uid, scalable]));
    this.groups = scalables.filter(
      ({ metadata }) => !metadata.ownerReferences?.some(({ kind }) => kind === 'MachineDeployment'),
    );
    for (const machine of machines) {
      this.machinesByHandle.set(`name:${keyOf(machine)}`, machine);
      if (machine.spec?.providerID)
        this.machinesByHandle.set(`id:${comparable(machine.spec.providerID)}`, machine);
    }
    for (const pool of scalables) {
      for (const providerId of pool.spec?.providerIDList ?? [])
        this.poolsByProviderId.set(comparable(providerId), pool);
    }
  }

  machineOf({ metadata: { annotations = {} }, spec }: Node): Machine | undefined {
    const name = `${annotations[`${this.apiGroup}/cluster-namespace`]}/${annotations[`${this.apiGroup}/machine`]}`;
    return (
      this.machinesByHandle.get(`id:${comparable(spec?.providerID)}`) ??
      this.machinesByHandle.get(`name:${name}`)
    );
  }

  /** Those that are not being deleted. */
  machinesOf(group: Scalable): Machine[] {
    return this.machines.filter(
      (machine) => !machine.metadata.deletionTimestamp && this.topOwnerOf(machine) === group,
    );
  }

  membersOf(group: Scalable, nodes: readonly Node[]): Member[] {
    const rollout = this.isRollingOut(group) ? 'its MachineDeployment is rolling out' : undefined;
    return nodes.flatMap((node) => {
      const machine = this.machineOf(node);
      const pool = this.poolsByProviderId.get(comparable(node.spec?.providerID));
      if ((pool ?? (machine && this.topOwnerOf(machine))) !== group) return [];
      return {
        nodeName: node.metadata.name,
        isLeaving: machine?.metadata.deletionTimestamp !== undefined,
        keptBecause: machine ? rollout : 'its MachinePool has no Machine by which to name it',
      };
    });
  }

  isRollingOut(group: Scalable): boolean {
    const sets = this.scalables.filter((set) => set !== group && this.topOwnerOf(set) === group);
    const revisionOf = ({ metadata }: Scalable): number =>
      Number(metadata.annotations?.[REVISION_ANNOTATION] ?? 0);
    const latest = Math.max(...sets.map(revisionOf));
    return sets.some((set) => revisionOf(set) < latest && (set.spec?.replicas || set.status?.replicas));
  }

  private topOwnerOf(object: KubeObject): Scalable | undefined {
    const ownerOf = (owned: KubeObject): Scalable | undefined =>
      owned.metadata.ownerReferences
        ?.map(({ uid }) => this.byUid.get(uid))
        .find((owner) => owner && namespaceOf(owner) === namespaceOf(owned));
    const owner = ownerOf(object);
    return owner && (ownerOf(owner) ?? owner);
  }
}
