import type { KubeObject } from '@snug/core/api';
import { API, KubeClient, loadKubeConfig, METADATA_ONLY, type ClusterChoice } from '@snug/kube';
import { parseArguments, type FlagTable } from '../syntax/index.ts';

const PATIENCE_MS = 3000;
const RESOURCES_OF = {
  namespaces: [API.namespaces],
  vpas: [API.vpas],
  workloads: [API.deployments, API.statefulSets, API.daemonSets],
};

export type NameKind = keyof typeof RESOURCES_OF | 'contexts';

/** From the cluster and namespace that the words so far choose. */
export async function clusterNames(kind: NameKind, table: FlagTable, argv: string[]): Promise<string[]> {
  const invocation = parseArguments(table, argv);
  if (invocation === 'help') return [];
  const choice = invocation.flags as ClusterChoice & { namespace?: string };
  if (kind === 'contexts') return loadKubeConfig(choice).contexts.map(({ name }) => name);

  const kube = KubeClient.connect(choice);
  const options = { accept: METADATA_ONLY, signal: AbortSignal.timeout(PATIENCE_MS) };
  const namespace = choice.namespace || kube.defaultNamespace;
  const lists = await Promise.all(
    RESOURCES_OF[kind].map((each) => kube.list<KubeObject>(each, namespace, options)),
  );
  return lists.flat().map(({ metadata }) => metadata.name);
}
