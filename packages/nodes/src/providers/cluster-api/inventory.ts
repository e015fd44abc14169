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

function append<T>(lists: Map<Scalable, T[]>, group: Scalable | undefined, item: T): void {
  if (group && !lists.get(group)?.push(item)) lists.set(group, [item]);
}

/** One reading of Cluster API's objects, linked up: node to machine to group. */
export class Inventory {
  /** Those that nothing scalable owns. */
  readonly groups: Scalable[];
  private readonly byUid: Map<string | undefined, Scalable>;
  private readonly machinesByHandle = new Map<string, Machine>();
  private readonly poolsByProviderId = new Map<string, Scalable>();
  private readonly machinesByGroup = new Map<Scalable, Machine[]>();
  private readonly setsByGroup = new Map<Scalable, Scalable[]>();

  constructor(
    private readonly apiGroup: string,
    scalables: Scalable[],
    machines: Machine[],
  ) {
    this.byUid = new Map(scalables.map((scalable) => [scalable.metadata.uid, scalable]));
    this.groups = scalables.filter(
      ({ metadata }) => !metadata.ownerReferences?.some(({ kind }) => kind === 'MachineDeployment'),
    );
    for (const set of scalables) append(this.setsByGroup, this.topOwnerOf(set), set);
    for (const machine of machines) {
      if (!machine.metadata.deletionTimestamp)
        append(this.machinesByGroup, this.topOwnerOf(machine), machine);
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
    return this.machinesByGroup.get(group) ?? [];
  }

  membersByGroup(nodes: readonly Node[]): Map<Scalable, Member[]> {
    const rollingOut = new Set(this.groups.filter((group) => this.isRollingOut(group)));
    const members = new Map<Scalable, Member[]>();
    for (const node of nodes) {
      const machine = this.machineOf(node);
      const pool = this.poolsByProviderId.get(comparable(node.spec?.providerID));
      const group = pool ?? (machine && this.topOwnerOf(machine));
      const rollout = group && rollingOut.has(group) ? 'its MachineDeployment is rolling out' : undefined;
      append(members, group, {
        nodeName: node.metadata.name,
        isLeaving: machine?.metadata.deletionTimestamp !== undefined,
        keptBecause: machine ? rollout : 'its MachinePool has no Machine by which to name it',
      });
    }
    return members;
  }

  isRollingOut(group: Scalable): boolean {
    const sets = this.setsByGroup.get(group) ?? [];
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
