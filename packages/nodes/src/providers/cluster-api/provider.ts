import { parseTime, type Node } from '@snug/core/api';
import type { Description, NodeGroup } from '@snug/core/node-groups';
import { hasStatusCode, type KubeClient } from '@snug/kube';
import { describeError } from '@snug/runtime';
import { expectSize, ProviderBusy, type Provider, type Survey } from '../provider.ts';
import { describeNode, optionsOf, sizesOf } from './annotations.ts';
import { idOf, whyMarkIsIgnored, type Inventory } from './inventory.ts';
import { ManagementCluster, type ClusterApiOptions } from './management-cluster.ts';
import { failureOf, type Machine, type Scalable } from './objects.ts';
import { isSelected } from './selection.ts';

/** MachineDeployments, MachineSets and MachinePools that carry the cluster autoscaler's size annotations. */
export class ClusterApiProvider implements Provider {
  private readonly cluster: ManagementCluster;

  constructor(
    kube: KubeClient,
    private readonly options: ClusterApiOptions,
  ) {
    this.cluster = new ManagementCluster(kube, options);
  }

  async survey(nodes: readonly Node[]): Promise<Survey> {
    const { selections, apiGroup } = this.options;
    const inventory = await this.cluster.inventory();
    const members = inventory.membersByGroup(nodes);
    const survey: Survey = { groups: [], problems: [] };
    for (const scalable of inventory
      .groupsFor(nodes)
      .filter((each) => isSelected(each, selections, apiGroup))) {
      try {
        const sizes = sizesOf(scalable, apiGroup);
        if (sizes.maxSize === 0 || scalable.metadata.deletionTimestamp) continue;
        // Its controllers would carry out no change, so a drained node would stay.
        if (scalable.metadata.annotations?.[`${apiGroup}/paused`] !== undefined)
          throw new Error(`it is annotated ${apiGroup}/paused`);
        const nodeless = inventory.machinesOf(scalable).filter(({ status }) => !status?.nodeRef);
        survey.groups.push({
          id: idOf(scalable),
          ...sizes,
          targetSize: scalable.spec?.replicas ?? 0,
          members: members.get(scalable) ?? [],
          description: await this.describe(scalable),
          failure: nodeless.map(failureOf).find(Boolean),
          options: optionsOf(scalable, apiGroup),
        });
      } catch (error) {
        survey.problems.push(`${idOf(scalable)} is not scaled: ${describeError(error)}`);
      }
    }
    return survey;
  }

  async grow(group: NodeGroup, toSize: number): Promise<void> {
    await this.cluster.resize((await this.reread(group)).scalable, toSize);
  }

  async remove(group: NodeGroup, node: Node): Promise<void> {
    const { inventory, scalable } = await this.reread(group);
    const machine = inventory.machineOf(node);
    if (!machine || !inventory.machinesOf(scalable).includes(machine)) {
      throw new ProviderBusy(`Node ${node.metadata.name} has no machine in ${group.id} any more`);
    }
    await this.shrinkBy([machine], inventory, scalable);
  }

  async forgetRemoval(node: Node): Promise<void> {
    const machine = (await this.cluster.inventory()).machineOf(node);
    if (machine && this.cluster.markOn(machine) === 'ours') await this.cluster.setMark(machine, false);
  }

  async cancelMissing(group: NodeGroup, nodes: readonly Node[], lateBeforeMs: number): Promise<void> {
    const { inventory, scalable } = await this.reread(group);
    if (whyMarkIsIgnored(scalable)) return;
    // A node may run pods before its machine names it.
    const joined = new Set(nodes.map((node) => inventory.machineOf(node)));
    const isLate = ({ metadata }: Machine): boolean =>
      (parseTime(metadata.creationTimestamp) ?? 0) < lateBeforeMs;
    const doomed = inventory
      .machinesOf(scalable)
      .filter((machine) => !machine.status?.nodeRef && !joined.has(machine))
      .filter((machine) => failureOf(machine) || isLate(machine))
      .slice(0, Math.max(0, group.targetSize - group.minSize));
    if (doomed.length > 0) await this.shrinkBy(doomed, inventory, scalable);
  }

  /** A mark only ranks a machine first, so go on only when a lower count can hit nothing but these. */
  private async shrinkBy(doomed: Machine[], inventory: Inventory, scalable: Scalable): Promise<void> {
    const machines = inventory.machinesOf(scalable);
    const replicas = scalable.spec?.replicas ?? 0;
    if (machines.length !== replicas || inventory.isRollingOut(scalable)) {
      throw new ProviderBusy(`${idOf(scalable)} is still changing its machines`);
    }
    for (const other of machines.filter((machine) => !doomed.includes(machine))) {
      const mark = this.cluster.markOn(other);
      if (mark === 'ours') await this.cluster.setMark(other, false);
      if (mark === 'foreign') {
        throw new Error(
          `Machine ${other.metadata.name} is marked delete-machine, and might go instead, undrained`,
        );
      }
    }
    for (const machine of doomed) await this.cluster.setMark(machine, true);
    try {
      await this.cluster.resize(scalable, replicas - doomed.length);
    } catch (error) {
      // Without a plain refusal the write may have landed, and then the marks must stay.
      const isRefused = error instanceof ProviderBusy || hasStatusCode(error, 400, 403, 404, 422);
      if (isRefused) for (const machine of doomed) await this.cluster.setMark(machine, false);
      throw error;
    }
  }

  private async reread(group: NodeGroup): Promise<{ inventory: Inventory; scalable: Scalable }> {
    const inventory = await this.cluster.inventory();
    const scalable = inventory.groups.find((each) => idOf(each) === group.id);
    if (!scalable) throw new Error(`${group.id} no longer exists`);
    expectSize(group, scalable.spec?.replicas ?? 0);
    return { inventory, scalable };
  }

  private async describe(scalable: Scalable): Promise<Description> {
    const { defaultArchitecture } = this.options;
    try {
      return describeNode(scalable, await this.cluster.infrastructureOf(scalable), defaultArchitecture);
    } catch (error) {
      const annotated = describeNode(scalable, undefined, defaultArchitecture);
      return annotated.kind === 'missing' ? { kind: 'missing', why: describeError(error) } : annotated;
    }
  }
}
