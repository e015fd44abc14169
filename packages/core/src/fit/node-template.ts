import type { Node, Pod } from '../api/index.ts';

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';

/** What a new node of a group will look like, and the daemon and static pods that it will start with. */
export interface NodeTemplate {
  group: string;
  node: Node;
  residents: Pod[];
}

/** A node and its first pods under a name of their own, as the scheduler will see them. */
export function instantiate(template: NodeTemplate, name: string): { node: Node; pods: Pod[] } {
  const labels = { ...template.node.metadata.labels, [HOSTNAME_LABEL]: name };
  return {
    node: { ...template.node, metadata: { name, labels } },
    pods: template.residents.map(({ metadata, spec }, index) => ({
      metadata: { ...metadata, name: `${name}:${index}` },
      spec: { ...spec, nodeName: name },
    })),
  };
}
