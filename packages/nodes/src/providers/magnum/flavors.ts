import type { ResourceList } from '@snug/core/api';
import { OpenStackError, type OpenStack } from './openstack.ts';

export interface Flavor {
  name: string;
  vcpus: number;
  /** MiB */
  ram: number;
  /** GiB; 0 when the server boots from a volume. */
  disk: number;
}

export function capacityOf({ vcpus, ram, disk }: Flavor): ResourceList {
  return {
    cpu: `${vcpus}`,
    memory: `${ram}Mi`,
    pods: '110',
    ...(disk > 0 && { 'ephemeral-storage': `${disk}Gi` }),
  };
}

/** Nova's flavors, by ID or by name. A flavor never changes, so each is read once. */
export class Flavors {
  private readonly known = new Map<string, Flavor>();

  constructor(private readonly openStack: OpenStack) {}

  async get(idOrName: string): Promise<Flavor> {
    const flavor = this.known.get(idOrName) ?? (await this.read(idOrName));
    if (!flavor) throw new Error('Nova has no flavor of that ID or name');
    if (!(flavor.vcpus > 0 && flavor.ram > 0)) throw new Error('Nova gave no CPUs or no memory for it');
    this.known.set(idOrName, flavor);
    return flavor;
  }

  private async read(idOrName: string): Promise<Flavor | undefined> {
    try {
      const path = `/flavors/${encodeURIComponent(idOrName)}`;
      return (await this.openStack.call<{ flavor?: Flavor }>('compute', 'GET', path)).flavor;
    } catch (error) {
      if (!(error instanceof OpenStackError && error.code === 404)) throw error;
      const flavors = await this.openStack.list<Flavor>('compute', '/flavors/detail', 'flavors');
      return flavors.find(({ name }) => name === idOrName);
    }
  }
}
