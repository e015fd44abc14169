import type { Connection } from './connection.ts';
import { eventually } from './eventually.ts';

/** Objects by kind and name, in one namespace or across the cluster. A name may end in a subresource: `web/status`. */
export class Api {
  readonly connection: Connection;
  readonly #namespace: string | undefined;

  constructor(connection: Connection, namespace?: string) {
    this.connection = connection;
    this.#namespace = namespace;
  }

  /** Creates them in order, and gives the last as the server stored it. */
  async create(...objects: any[]): Promise<any> {
    let created;
    for (const object of objects) {
      const group = object.apiVersion.includes('/') ? `.${object.apiVersion.split('/')[0]}` : '';
      const path = await this.path(object.kind + group, '', object.metadata.namespace);
      created = await this.connection.send('POST', path, object);
      if (object.kind === 'ResourceQuota') created = await this.#counted(`${path}/${created.metadata.name}`);
    }
    return created;
  }

  /** A quota without a status charges no new pod, and its first count may miss that pod too. */
  #counted(quotaPath: string): Promise<any> {
    return eventually(async () => {
      const quota = await this.connection.send('GET', quotaPath);
      return quota.status?.hard !== undefined && quota;
    });
  }

  async get(kind: string, name: string): Promise<any> {
    return this.connection.send('GET', await this.path(kind, name));
  }

  async list(kind: string, labelSelector = ''): Promise<any[]> {
    const query = new URLSearchParams({ labelSelector });
    return (await this.connection.send('GET', `${await this.path(kind)}?${query}`)).items;
  }

  /** An array is a JSON patch; an object is a merge patch unless `type` says otherwise. */
  async patch(
    kind: string,
    name: string,
    patch: object,
    type: 'merge' | 'strategic-merge' = 'merge',
  ): Promise<any> {
    const headers = { 'content-type': `application/${Array.isArray(patch) ? 'json' : type}-patch+json` };
    return this.connection.send('PATCH', await this.path(kind, name), patch, headers);
  }

  async delete(kind: string, name: string): Promise<any> {
    return this.connection.send('DELETE', await this.path(kind, name));
  }

  async path(kind: string, name = '', namespace = this.#namespace): Promise<string> {
    const resource = await this.connection.resource(kind);
    const scope = resource.namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `${resource.root}${scope}/${resource.name}${name && `/${name}`}`;
  }
}
