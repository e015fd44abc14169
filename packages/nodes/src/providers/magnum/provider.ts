import type { Node } from '@snug/core/api';
import { stayingMembers, type Description, type Member, type NodeGroup } from '@snug/core/node-groups';
import { describeError, pause } from '@snug/runtime';
import { expectSize, ProviderBusy, type Provider, type Survey } from '../provider.ts';
import { checkedSizes } from '../setting-values.ts';
import { capacityOf, Flavors } from './flavors.ts';
import type { OpenStack } from './openstack.ts';
import type { NamedGroup, Selection } from './selection.ts';

export interface MagnumOptions {
  clusterName: string;
  selection: Selection;
  /** How long a resize may take to show in the group's count. */
  confirmTimeoutMs: number;
}

interface MagnumGroup {
  uuid: string;
  name: string;
  role: string;
  node_count: number;
  min_node_count?: number | null;
  max_node_count?: number | null;
  flavor_id: string;
  stack_id?: string | null;
  status?: string;
  status_reason?: string | null;
}

const GROUP_LABEL = 'magnum.openstack.org/nodegroup';
/** In any other state, Magnum accepts a resize and then drops it. */
const RESIZABLE =
  /^((CREATE|UPDATE|RESUME|RESTORE|ROLLBACK|SNAPSHOT|CHECK|ADOPT)_COMPLETE|UPDATE_(IN_PROGRESS|FAILED))$/;
const CONFIRM_POLL_MS = 500;

/** The node groups of one OpenStack Magnum cluster. */
export class MagnumProvider implements Provider {
  private readonly flavors: Flavors;
  private readonly clusterPath: string;
  private readonly uuids = new Map<string, string>();
  /** By group, the count of its last growth. */
  private readonly grownTo = new Map<string, number>();

  constructor(
    private readonly openStack: OpenStack,
    private readonly options: MagnumOptions,
  ) {
    this.flavors = new Flavors(openStack);
    this.clusterPath = `/clusters/${encodeURIComponent(options.clusterName)}`;
  }

  async survey(nodes: readonly Node[]): Promise<Survey> {
    const { named, roles } = this.options.selection;
    const listed = await this.openStack.list<MagnumGroup>(
      'container-infra',
      `${this.clusterPath}/nodegroups`,
      'nodegroups',
    );
    const workers = listed.filter(({ role }) => role !== 'master');
    const isNamed = ({ name }: NamedGroup, group: MagnumGroup): boolean =>
      [group.name, group.uuid].includes(name);
    const problems = named
      .filter((wanted) => !workers.some((group) => isNamed(wanted, group)))
      .map(({ name }) => `Cluster ${this.options.clusterName} has no worker group ${name}`);
    const groups: NodeGroup[] = [];
    for (const worker of workers) {
      const bounds = named.find((wanted) => isNamed(wanted, worker));
      if (!bounds && !roles.includes(worker.role)) continue;
      // The list lacks the bounds.
      const group = await this.read(worker.uuid);
      if (!bounds && group.max_node_count == null) continue;
      try {
        groups.push(await this.report(group, bounds, nodes));
      } catch (error) {
        problems.push(`Group ${group.name} is not scaled: ${describeError(error)}`);
      }
    }
    return { groups, problems };
  }

  async grow(group: NodeGroup, toSize: number): Promise<void> {
    const { id, failure, targetSize } = group;
    // Magnum shows the new count, and puts the old one back if Heat refuses it.
    const wasUndone = (this.grownTo.get(id) ?? 0) > targetSize;
    this.grownTo.delete(id);
    if (failure && wasUndone) throw new Error(`Magnum took the last resize back: ${failure}`);
    // Heat builds every missing server at its next update, so a higher count would order the same nodes twice.
    if (failure && stayingMembers(group).length < targetSize) {
      await this.resize(group, targetSize);
      throw new Error(`Its missing servers were asked for again, after: ${failure}`);
    }
    const isConfirmed = await this.resize(group, toSize);
    this.grownTo.set(id, toSize);
    if (!isConfirmed) throw new ProviderBusy(dropped(group));
  }

  async remove(group: NodeGroup, node: Node): Promise<void> {
    const server = serverOf(node);
    if (!server) throw new Error(`Node ${node.metadata.name} does not name its server`);
    this.grownTo.delete(group.id);
    // Not `ProviderBusy`: the removal may still take effect, so the node must stay drained for now.
    if (!(await this.resize(group, group.targetSize - 1, [server]))) throw new Error(dropped(group));
  }

  /** False when Magnum accepted the call and the count did not follow. */
  private async resize(group: NodeGroup, count: number, servers?: string[]): Promise<boolean> {
    const uuid = this.uuids.get(group.id) ?? '';
    const { status } = await this.openStack.call<{ status: string }>(
      'container-infra',
      'GET',
      this.clusterPath,
    );
    if (!RESIZABLE.test(status))
      throw new ProviderBusy(`Magnum takes no resize while the cluster is ${status}`);
    const present = await this.read(uuid);
    expectSize(group, present.node_count);
    // Heat drops an update that another overtakes. Its server's name would be lost, and a busy one deleted instead.
    if (servers && present.status?.endsWith('_IN_PROGRESS'))
      throw new ProviderBusy(`Group ${group.id} is still ${present.status}`);

    const request = { node_count: count, nodegroup: uuid, nodes_to_remove: servers };
    await this.openStack.call('container-infra', 'POST', `${this.clusterPath}/actions/resize`, request);
    const deadlineMs = Date.now() + this.options.confirmTimeoutMs;
    for (;;) {
      // A slow answer may be older than the deadline.
      const isLastLook = Date.now() > deadlineMs;
      if ((await this.read(uuid)).node_count === count) return true;
      if (isLastLook) return false;
      await pause(CONFIRM_POLL_MS);
    }
  }

  private read(uuid: string): Promise<MagnumGroup> {
    return this.openStack.call(
      'container-infra',
      'GET',
      `${this.clusterPath}/nodegroups/${encodeURIComponent(uuid)}`,
    );
  }

  private async report(
    group: MagnumGroup,
    bounds: NamedGroup | undefined,
    nodes: readonly Node[],
  ): Promise<NodeGroup> {
    const id = `${group.name}-${group.uuid.split('-')[0]}`;
    this.uuids.set(id, group.uuid);
    const members = nodes.filter(({ metadata }) => metadata.labels?.[GROUP_LABEL] === group.name);
    return {
      id,
      // Magnum refuses a count outside its own bounds, whatever the flag allows.
      ...checkedSizes(
        Math.max(bounds?.minSize ?? 0, group.min_node_count ?? 0),
        Math.min(bounds?.maxSize ?? Infinity, group.max_node_count ?? Infinity),
      ),
      targetSize: group.node_count,
      members: members.map((node) => memberOf(node, group)),
      description: await this.describe(group),
      failure: group.status?.endsWith('_FAILED') ? (group.status_reason ?? group.status) : undefined,
    };
  }

  private async describe({ name, role, flavor_id: flavorId }: MagnumGroup): Promise<Description> {
    try {
      const flavor = await this.flavors.get(flavorId);
      const labels = {
        [GROUP_LABEL]: name,
        'magnum.openstack.org/role': role,
        'node.kubernetes.io/instance-type': flavor.name,
        'kubernetes.io/os': 'linux',
        'kubernetes.io/arch': 'amd64',
      };
      return {
        kind: 'estimate',
        node: { metadata: { name: '', labels }, status: { allocatable: capacityOf(flavor) } },
      };
    } catch (error) {
      return { kind: 'missing', why: `cannot read flavor ${flavorId}: ${describeError(error)}` };
    }
  }
}

function dropped({ id }: NodeGroup): string {
  return `Magnum accepted the resize of ${id} and did not carry it out`;
}

function serverOf({ spec, status }: Node): string | undefined {
  return (
    /^openstack:\/\/.*\/([^/]+)$/.exec(spec?.providerID ?? '')?.[1] ??
    status?.nodeInfo?.systemUUID?.toLowerCase()
  );
}

function memberOf(node: Node, group: MagnumGroup): Member {
  const keptBecause = group.stack_id
    ? undefined
    : 'its group has no Heat stack, so Magnum might remove another node';
  return {
    nodeName: node.metadata.name,
    keptBecause: serverOf(node) ? keptBecause : 'it does not name its server',
  };
}
