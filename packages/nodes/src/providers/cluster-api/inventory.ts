import { keyOf, namespaceOf, type KubeObject, type Node } from '@snug/core/api';
import type { Member } from '@snug/core/node-groups';
import type { Machine, Scalable } from './objects.ts';
import { ByProviderId } from './provider-ids.ts';

const REVISION_ANNOTATION = 'machinedeployment.clusters.x-k8s.io/revision';

export function idOf(scalable: Scalable): string {
  return `${scalable.kind}/${keyOf(scalable)}`;
}

function clusterOf(object: Scalable | Machine): string {
  return `${namespaceOf(object)}/${object.spec?.clusterName}`;
}

function append<T>(lists: Map<Scalable, T[]>, group: Scalable | undefined, item: T): void {
  if (group && !lists.get(group)?.push(item)) lists.set(group, [item]);
}

/** Its controller only lowers the desired capacity. */
export function whyMarkIsIgnored(group: Scalable | undefined): string | undefined {
  return group?.spec?.template?.spec?.infrastructureRef?.kind === 'AWSMachinePool'
    ? 'in an AWSMachinePool, AWS would choose which machine goes'
    : undefined;
}

/** One reading of Cluster API's objects, linked up: node to machine to group. */
export class Inventory {
  /** Those that nothing scalable owns. */
  readonly groups: Scalable[];
  private readonly byUid: Map<string | undefined, Scalable>;
  private readonly machinesByName = new Map<string, Machine>();
  private readonly machinesById = new ByProviderId<Machine>();
  private readonly poolsById = new ByProviderId<Scalable>();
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
      this.machinesByName.set(keyOf(machine), machine);
      if (machine.spec?.providerID) this.machinesById.set(machine.spec.providerID, machine);
    }
    for (const pool of scalables) {
      for (const providerId of pool.spec?.providerIDList ?? []) this.poolsById.set(providerId, pool);
    }
  }

  machineOf({ metadata: { annotations = {} }, spec }: Node): Machine | undefined {
    const name = `${annotations[`${this.apiGroup}/cluster-namespace`]}/${annotations[`${this.apiGroup}/machine`]}`;
    return (
      this.machinesById.exactly(spec?.providerID) ??
      this.machinesByName.get(name) ??
      this.machinesById.byEnd(spec?.providerID)
    );
  }

  /** Without those of other clusters: whose machines have nodes, and none of these, while some cluster's do. */
  groupsFor(nodes: readonly Node[]): Scalable[] {
    const ours = new Set(
      nodes.flatMap((node) => this.machineOf(node) ?? this.groupOf(node) ?? []).map(clusterOf),
    );
    const running = new Set(
      [...this.machinesByName.values()].filter(({ status }) => status?.nodeRef).map(clusterOf),
    );
    return this.groups.filter(
      (group) => ours.size === 0 || ours.has(clusterOf(group)) || !running.has(clusterOf(group)),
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
      const group = this.groupOf(node);
      const rollout = group && rollingOut.has(group) ? 'its MachineDeployment is rolling out' : undefined;
      append(members, group, {
        nodeName: node.metadata.name,
        isLeaving: machine?.metadata.deletionTimestamp !== undefined,
        keptBecause: machine
          ? (rollout ?? whyMarkIsIgnored(group))
          : 'its MachinePool has no Machine by which to name it',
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

  private groupOf(node: Node): Scalable | undefined {
    const [machine, providerId] = [this.machineOf(node), node.spec?.providerID];
    return (
      this.poolsById.exactly(providerId) ??
      (machine && this.topOwnerOf(machine)) ??
      this.poolsById.byEnd(providerId)
    );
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
