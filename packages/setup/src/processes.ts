import { isTerminating, type Condition, type KubeObject, type Pod, type StringMap } from '@snug/core/api';
import { API, type KubeClient } from '@snug/kube';

export const ROLES = ['recommender', 'updater', 'admission', 'nodes'] as const;
export type Role = (typeof ROLES)[number];

/** Those that also run for long, perhaps under a role's service account. */
const OTHER_COMMANDS = ['dashboard', 'kubelet'];
const STALLED = ['Progressing=False', 'ReplicaFailure=True'];
const OUR_IMAGE = /(?:^|\/)snug(?:-vpa)?(?:[:@]|$)/;
const UPSTREAM_IMAGE = /(?:^|\/)vpa-(recommender|updater|admission)(?:-controller)?(?:-\w+)?(?:[:@]|$)/;

interface ContainerSpec {
  image?: string;
  command?: string[];
  args?: string[];
}

export interface Deployment extends KubeObject {
  spec: {
    replicas?: number;
    selector: { matchLabels?: StringMap };
    template: {
      metadata?: { labels?: StringMap };
      spec: { serviceAccountName?: string; containers: ContainerSpec[] };
    };
  };
  status?: { replicas?: number; updatedReplicas?: number; conditions?: Condition[] };
}

export interface Identity {
  maker: 'Snug' | 'upstream';
  role: Role | 'redis';
  args: string[];
}

/** A Deployment of a vertical autoscaler, ours or upstream's, that is not scaled to zero. */
export interface InstalledProcess extends Identity {
  namespace: string;
  name: string;
  serviceAccount: string;
  pods: Pod[];
  /** Some of them come from an earlier template, and may be another program altogether. */
  hasOldPods: boolean;
  /** Its rollout has passed its deadline, or cannot create a pod. */
  hasStalled: boolean;
}

/** Mainly by image, since names and labels stay as they were when someone only swaps the images. */
export function identify({ metadata, spec: { template } }: Deployment): Identity | undefined {
  // A site's own pod labels may replace the template's.
  const isLabelledOurs = [metadata, template.metadata].some(
    (each) => each?.labels?.['app.kubernetes.io/part-of'] === 'snug',
  );
  for (const { image = '', command = [], args = [] } of template.spec.containers) {
    const words = [...command, ...args];
    if (isLabelledOurs && command[0] === 'redis-server') return { maker: 'Snug', role: 'redis', args: [] };
    // The command comes before any flag, whose value may look like one.
    const firstFlag = words.findIndex((word) => word.startsWith('-'));
    const leading = firstFlag < 0 ? words : words.slice(0, firstFlag);
    if (leading.some((word) => OTHER_COMMANDS.includes(word))) continue;
    if (isLabelledOurs || OUR_IMAGE.test(image)) {
      // Given no role, the image takes it from such names.
      const names = `${template.spec.serviceAccountName} ${metadata.name} ${command[0]}`;
      const named = names.match(/recommender|updater|admission/g)?.at(-1) as Role | undefined;
      const role = ROLES.find((each) => words.includes(each)) ?? named;
      if (role) return { maker: 'Snug', role, args: words };
    }
    const upstreamRole = UPSTREAM_IMAGE.exec(image)?.[1] as Role | undefined;
    if (upstreamRole) return { maker: 'upstream', role: upstreamRole, args: words };
  }
  return undefined;
}

export async function findProcesses(kube: KubeClient): Promise<InstalledProcess[]> {
  const found: InstalledProcess[] = [];
  for await (const { items } of kube.pages<Deployment>(API.deployments)) {
    for (const deployment of items) {
      const identity = identify(deployment);
      if (!identity || deployment.spec.replicas === 0) continue;
      const { namespace = '', name } = deployment.metadata;
      const serviceAccount = deployment.spec.template.spec.serviceAccountName ?? 'default';
      const { replicas = 0, updatedReplicas = 0, conditions = [] } = deployment.status ?? {};
      const pods = await podsOf(kube, deployment);
      found.push({
        ...identity,
        namespace,
        name,
        serviceAccount,
        pods,
        hasOldPods: updatedReplicas < replicas,
        hasStalled: conditions.some(({ type, status }) => STALLED.includes(`${type}=${status}`)),
      });
    }
  }
  return found;
}

async function podsOf(kube: KubeClient, { metadata, spec }: Deployment): Promise<Pod[]> {
  const labels = Object.entries(spec.selector.matchLabels ?? spec.template.metadata?.labels ?? {});
  const labelSelector = labels.map(([key, value]) => `${key}=${value}`).join(',');
  const pods = await kube.list<Pod>(API.pods, metadata.namespace, { query: { labelSelector } });
  return pods.filter((pod) => !isTerminating(pod));
}

/** The last value of a flag that takes one. */
export function flagValue({ args }: Identity, name: string): string | undefined {
  const values = args.map((arg, index) => {
    if (arg === `--${name}`) return args[index + 1];
    return arg.startsWith(`--${name}=`) ? arg.slice(name.length + 3) : undefined;
  });
  return values.findLast((value) => value !== undefined);
}

export function isSwitchedOn({ args }: Identity, name: string): boolean {
  const last = args.findLast((arg) => arg === `--${name}` || arg.startsWith(`--${name}=`));
  return last !== undefined && !/=(0|f|false)$/i.test(last);
}

export function labelOf({ namespace, name }: InstalledProcess): string {
  return `${namespace}/${name}`;
}
