import { orDocker, resolveTools } from '../tools/index.ts';
import type { ResolvedTool, ResolveOptions, ToolName } from '../tools/index.ts';
import type { ClusterShape, ClusterTools } from './configuration.ts';

export type ResolvedClusterTools = ClusterTools & Record<'kwokctl' | 'kubectl', ResolvedTool>;

/** The programs that a cluster needs. Only the two clients, if its servers must run in Docker. */
export async function clusterTools(
  options: ClusterShape & ResolveOptions,
): Promise<{ tools: ResolvedClusterTools; inDocker: boolean }> {
  const names: ToolName[] = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd', 'kwok'];
  if (options.metricsServer) names.push('metrics-server');
  const servers = await orDocker(resolveTools(names, options));
  const clients = await resolveTools(['kwokctl', 'kubectl'], options);
  return { tools: { ...servers, ...clients }, inDocker: !servers };
}
