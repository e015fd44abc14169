import { isKwokNode, type Node } from '@snug/core/api';
import { API, Cache, slimMeta, type WatchContext } from '@snug/kube';

/** Resolves once the nodes are known. Calls `refuse` for a real node, now or later. */
export async function guardTimeScale(context: WatchContext, refuse: (error: Error) => void): Promise<void> {
  const slim = (node: Node): Node | undefined =>
    isKwokNode(node) ? undefined : { metadata: slimMeta(node) };
  const realNodes = new Cache(context, { resource: API.nodes, slim });
  realNodes.onChange((node) => {
    if (node) {
      refuse(
        new Error(
          `--time-scale is only for kwok clusters, and node ${node.metadata.name} lacks the annotation kwok.x-k8s.io/node: fake. Leave the flag out`,
        ),
      );
    }
  });
  await realNodes.synced();
}
