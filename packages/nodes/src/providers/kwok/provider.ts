import { isKwokNode, type Node, type StringMap } from '@snug/core/api';
import type { Member, NodeGroup } from '@snug/core/node-groups';
import { MINUTE_MS } from '@snug/core/units';
import { API, type KubeClient } from '@snug/kube';
import type { ConfigMap } from '@snug/kube/fit';
import type { Provider, Survey } from '../provider.ts';
import { newKwokNode } from './new-node.ts';
import { readKwokSettings, type KwokSettings } from './settings.ts';
import { groupNameOf, groupTemplates, readTemplates, type KwokGroup } from './templates.ts';

export interface KwokOptions {
  namespace: string;
  settingsName: string;
}

/** Groups of fake nodes, described by the cluster autoscaler's two ConfigMaps. Edits apply at once. */
export class KwokProvider implements Provider {
  private groups: KwokGroup[] = [];
  private firstNodes: Node[] = [];
  /** A group's size is its count of nodes, so our own changes count until the cache shows them. */
  private readonly unseen = new Map<string, { groupId: string; atMs: number }>();
  private deleted = new Set<string | undefined>();

  constructor(
    private readonly kube: KubeClient,
    private readonly options: KwokOptions,
  ) {}

  async survey(nodes: readonly Node[]): Promise<Survey> {
    const config = await this.readKey(this.options.settingsName, ['config']);
    const settings = readKwokSettings(config.text, config.source);
    const { groups, problems } = groupTemplates(await this.templates(settings, nodes), settings);
    this.groups = groups;

    for (const { metadata } of nodes) this.unseen.delete(metadata.name);
    for (const [name, { atMs }] of this.unseen) if (Date.now() - atMs > MINUTE_MS) this.unseen.delete(name);
    this.deleted = new Set(nodes.map(({ metadata }) => metadata.uid).filter((uid) => this.deleted.has(uid)));
    // One that a finalizer holds would pass for a node on order.
    const present = nodes.filter(
      ({ metadata }) => !this.deleted.has(metadata.uid) && !metadata.deletionTimestamp,
    );
    const report = ({ id, minSize, maxSize, template }: KwokGroup): NodeGroup => {
      const members = present.filter((node) => groupNameOf(node, settings) === id).map(memberOf);
      const targetSize =
        members.length + [...this.unseen.values()].filter(({ groupId }) => groupId === id).length;
      return { id, minSize, maxSize, targetSize, members, description: { kind: 'exact', node: template } };
    };
    return { groups: groups.map(report), problems };
  }

  async grow({ id, targetSize }: NodeGroup, toSize: number): Promise<void> {
    const group = this.groups.find((each) => each.id === id);
    if (!group) throw new Error(`Group ${id} has no template any more`);
    for (let size = targetSize; size < toSize; size++) {
      const { metadata } = await this.kube.create(API.nodes, newKwokNode(group));
      this.unseen.set(metadata.name, { groupId: id, atMs: Date.now() });
    }
  }

  async remove(_group: NodeGroup, node: Node): Promise<void> {
    const { name, uid } = node.metadata;
    const { keptBecause } = memberOf(node);
    if (keptBecause) throw new Error(`Will not delete node ${name}: ${keptBecause}`);
    await this.kube.delete(API.nodes, { name }, { body: { preconditions: { uid } } });
    this.deleted.add(uid);
  }

  private async templates({ templates }: KwokSettings, nodes: readonly Node[]): Promise<Node[]> {
    if (!templates) {
      if (this.firstNodes.length === 0) this.firstNodes = [...nodes];
      return this.firstNodes;
    }
    // Published samples name a key that their data does not use, so `templates` comes first.
    const { text, source } = await this.readKey(templates.name, ['templates', templates.key]);
    return readTemplates(text, source);
  }

  private async readKey(name: string, keys: string[]): Promise<{ text: string; source: string }> {
    const { namespace } = this.options;
    const map = await this.kube.find<ConfigMap>(API.configMaps, { namespace, name });
    if (!map)
      throw new Error(`There is no ConfigMap ${namespace}/${name}. Create it, or correct POD_NAMESPACE`);
    const data: StringMap = map.data ?? {};
    // `kubectl create configmap --from-file` names the key after the file.
    const [onlyKey, otherKey] = Object.keys(data);
    const key = keys.find((each) => Object.hasOwn(data, each)) ?? (otherKey ? undefined : onlyKey);
    if (key === undefined) throw new Error(`ConfigMap ${namespace}/${name} has no key ${keys[0]}`);
    return { text: data[key] ?? '', source: `Key ${key} of ConfigMap ${namespace}/${name}` };
  }
}

function memberOf(node: Node): Member {
  const isOurs = isKwokNode(node) && node.spec?.providerID?.startsWith('kwok');
  return {
    nodeName: node.metadata.name,
    keptBecause: isOurs ? undefined : 'the kwok provider did not make it',
  };
}
