import type { GroupPriority } from '@snug/core/node-groups';
import { API, type KubeClient } from '@snug/kube';
import type { ConfigMap } from '@snug/kube/fit';
import { entriesOf, readDocuments } from './providers/loose-yaml.ts';

const NAME = 'cluster-autoscaler-priority-expander';

/** Numbers, each with the patterns of the group IDs that have that priority. */
export function readPriorities(text: string, source: string): GroupPriority[] {
  const entries = entriesOf(readDocuments(text, source)[0]);
  if (entries.length === 0)
    throw new Error(`${source} gives no priorities: write lines like 10: ["spot-.*"]`);
  return entries.flatMap(([number, patterns]) => {
    if (!/^[+-]?\d+$/.test(number))
      throw new Error(`${source}: the priority "${number}" is not a whole number`);
    return [patterns ?? []].flat().map((pattern: unknown) => {
      try {
        if (typeof pattern !== 'string') throw new TypeError('it is not text');
        return { priority: Number(number), pattern: new RegExp(pattern) };
      } catch (cause) {
        throw new Error(`${source}: ${JSON.stringify(pattern)} is no regular expression`, { cause });
      }
    });
  });
}

export async function fetchPriorities(kube: KubeClient, namespace: string): Promise<GroupPriority[]> {
  const map = await kube.find<ConfigMap>(API.configMaps, { namespace, name: NAME });
  const source = `Key priorities of ConfigMap ${namespace}/${NAME}`;
  const text = map?.data?.['priorities'];
  if (text === undefined) throw new Error(`${source} is missing, and --expander=priority needs it`);
  return readPriorities(text, source);
}
