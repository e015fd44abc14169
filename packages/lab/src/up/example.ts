import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '@snug/runtime';
import { kwokFile } from '../cluster/index.ts';
import type { KwokCluster } from '../cluster/index.ts';
import { snugProgram } from './supervisor.ts';

const example = (name: string): string => join(packageRoot(), 'deploy', 'examples', name);

async function create(cluster: KwokCluster, ...files: string[]): Promise<void> {
  await cluster.kubectl(['apply', '--validate=false', ...files.map((file) => `--filename=${file}`)]);
}

/** One node, and a Deployment whose pods ask for more CPU than they use. */
export function createExampleWorkload(cluster: KwokCluster, withNodeGroup: boolean): Promise<void> {
  const groups = withNodeGroup ? [example('node-groups/groups.yaml')] : [];
  return create(cluster, kwokFile('node.yaml'), example('nginx.yaml'), ...groups);
}

export async function createExampleVpa(cluster: KwokCluster): Promise<void> {
  // Pods that came after the VPA would be sized as they are made, and there would be nothing to watch.
  await cluster.kubectl(['rollout', 'status', 'deployment/nginx', '--timeout=2m']);
  await create(cluster, example('nginx-vpa.yaml'));
}

/** Puts kubectl and snug in a folder of the cluster's, and gives the lines that use them. */
export async function thingsToTry(cluster: KwokCluster, redisUrl: string): Promise<string> {
  const bin = join(cluster.folder, 'bin');
  const programs = {
    kubectl: cluster.tools.kubectl.path,
    snug: snugProgram(),
    'kubectl-snug': snugProgram(),
  };
  await mkdir(bin);
  for (const [name, path] of Object.entries(programs)) await symlink(path, join(bin, name));
  return `In another terminal:

  export KUBECONFIG=${shellWord(cluster.kubeconfig)} PATH=${shellWord(bin)}:"$PATH" REDIS_URL=${redisUrl}
  kubectl get vpa
  kubectl annotate pods -l app=nginx --overwrite kwok.x-k8s.io/usage-cpu=800m kwok.x-k8s.io/usage-memory=380Mi
  kubectl get pods -o 'custom-columns=NAME:.metadata.name,REQUESTS:.spec.containers[0].resources.requests'
  snug explain nginx
`;
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
