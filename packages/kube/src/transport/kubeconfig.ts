import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { environmentProxy } from './environment-proxy.ts';
import { readKubeConfig } from './kubeconfig-file.ts';

export type { KubeConfig };
export type { KubeUser } from './kubeconfig-file.ts';

export interface ClusterChoice {
  kubeconfig?: string;
  context?: string;
}

/** The file given, then `KUBECONFIG`, then the pod's service account, then `~/.kube/config`. */
export function loadKubeConfig({ kubeconfig, context }: ClusterChoice, env = process.env): KubeConfig {
  const named = kubeconfig ? [kubeconfig] : (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  if (named.length === 0 && env.KUBERNETES_SERVICE_HOST && !context) return serviceAccountConfig();

  const candidates = named.length > 0 ? named : [join(homedir(), '.kube', 'config')];
  const files = candidates.filter((file) => existsSync(file)).map(readKubeConfig);
  if (files.length === 0) {
    throw new Error(
      `There is no kubeconfig at ${candidates.join(' or ')}. ` +
        'Create a cluster (`kwokctl create cluster`), or name a file with --kubeconfig or KUBECONFIG',
    );
  }
  const config = new KubeConfig();
  // As in kubectl, the first file to define a name wins; the library's own merge refuses repeats.
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: context || files.find((file) => file.currentContext)?.currentContext || '',
  });
  const cluster = config.getCurrentCluster();
  if (!cluster) throw missingContext(config);
  Object.assign(cluster, { proxyUrl: cluster.proxyUrl || environmentProxy(cluster.server, env) });
  return config;
}

function serviceAccountConfig(): KubeConfig {
  const config = new KubeConfig();
  config.loadFromCluster();
  // The library keeps a token for a minute of the wall clock, even one that the server has refused.
  config.users = config.users.map(({ name, authProvider }) => ({
    name,
    tokenFile: (authProvider as { config: { tokenFile: string } }).config.tokenFile,
  }));
  return config;
}

function missingContext({ currentContext, contexts }: KubeConfig): Error {
  const lacking = contexts.some(({ name }) => name === currentContext)
    ? 'cluster for the context'
    : 'context named';
  const problem = currentContext ? `has no ${lacking} ${currentContext}` : 'has no current context';
  const names = contexts.map(({ name }) => name).join(', ');
  const cure = names ? `Choose one with --context: ${names}` : 'Create a cluster (`kwokctl create cluster`)';
  return new Error(`The kubeconfig ${problem}. ${cure}`);
}
