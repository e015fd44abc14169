import { formatTime, type KubeObject } from '@snug/core/api';
import { discover, hasStatusCode, type ApiResource, type KubeClient } from '@snug/kube';
import { ProviderBusy } from '../provider.ts';
import { Inventory } from './inventory.ts';
import type { InfrastructureTemplate, Machine, Scalable } from './objects.ts';
import type { Selection } from './selection.ts';

export interface ClusterApiOptions {
  apiGroup: string;
  /** In place of the group's preferred version. */
  version?: string;
  selections: Selection[];
  defaultArchitecture: string;
}

const SCALABLE_KINDS = ['MachineDeployment', 'MachineSet', 'MachinePool'];
const OUR_MARK = 'snug ';

/** The reads and writes of Cluster API's objects. */
export class ManagementCluster {
  private readonly resources = new Map<string, ApiResource>();
  private readonly markKey: string;

  constructor(
    private readonly kube: KubeClient,
    private readonly options: ClusterApiOptions,
  ) {
    this.markKey = `${options.apiGroup}/delete-machine`;
  }

  async inventory(): Promise<Inventory> {
    const { apiGroup } = this.options;
    if (!(await this.find(apiGroup, 'Machine'))) {
      throw new Error(
        `The cluster does not serve ${apiGroup}. Name the management cluster with --cloud-config`,
      );
    }
    const scalables = await Promise.all(SCALABLE_KINDS.map((kind) => this.list<Scalable>(kind)));
    return new Inventory(apiGroup, scalables.flat(), await this.list<Machine>('Machine'));
  }

  async infrastructureOf({ metadata, spec }: Scalable): Promise<InfrastructureTemplate | undefined> {
    const reference = spec?.template?.spec?.infrastructureRef;
    const group = reference?.apiGroup ?? reference?.apiVersion?.split('/')[0];
    const resource = reference && group && (await this.find(group, reference.kind));
    return resource
      ? this.kube.find(resource, { namespace: metadata.namespace, name: reference.name })
      : undefined;
  }

  /** Only if the group still has the size that was read: a repeated decrement would kill an undrained machine. */
  async resize(group: Scalable, replicas: number): Promise<void> {
    const resource = await this.require(group.kind);
    const options = { subresource: 'scale' };
    const scale = await this.kube.get<Scalable>(resource, group.metadata, options);
    const changed = new ProviderBusy(`${group.kind} ${group.metadata.name} changed meanwhile`);
    if ((scale.spec?.replicas ?? 0) !== (group.spec?.replicas ?? 0)) throw changed;
    const patch = { metadata: { resourceVersion: scale.metadata.resourceVersion }, spec: { replicas } };
    await this.kube.patch(resource, group.metadata, patch, options).catch((error: unknown) => {
      throw hasStatusCode(error, 409) ? changed : error;
    });
  }

  /** Who has put this machine first in line for deletion. */
  markOn({ metadata }: Machine): 'ours' | 'foreign' | undefined {
    const mark = metadata.annotations?.[this.markKey];
    if (mark === undefined) return undefined;
    return mark.startsWith(OUR_MARK) ? 'ours' : 'foreign';
  }

  async setMark(machine: Machine, isMarked: boolean): Promise<void> {
    const annotations = { [this.markKey]: isMarked ? OUR_MARK + formatTime(Date.now()) : null };
    await this.kube.patch(await this.require('Machine'), machine.metadata, { metadata: { annotations } });
  }

  private async list<T extends KubeObject>(kind: string): Promise<(T & { kind: string })[]> {
    const { apiGroup, selections } = this.options;
    const resource = await this.find(apiGroup, kind);
    if (!resource) return [];
    const named = new Set(selections.map(({ namespace }) => namespace));
    const namespaces = named.size === 0 || named.has(undefined) ? [undefined] : [...named];
    const lists = await Promise.all(namespaces.map((namespace) => this.kube.list<T>(resource, namespace)));
    return lists.flat().map((object) => ({ ...object, kind }));
  }

  private async require(kind: string): Promise<ApiResource> {
    const resource = await this.find(this.options.apiGroup, kind);
    if (!resource) throw new Error(`The cluster no longer serves ${kind}`);
    return resource;
  }

  private async find(group: string, kind: string): Promise<ApiResource | undefined> {
    const key = `${group}/${kind}`;
    const found = this.resources.get(key) ?? (await discover(this.kube, { apiVersion: `${group}/`, kind }));
    if (found) this.resources.set(key, found);
    const { apiGroup, version } = this.options;
    return found && version && group === apiGroup ? { ...found, apiVersion: `${group}/${version}` } : found;
  }
}
