import { isKwokNode } from '@snug/core/api';
import type { Node } from '@snug/core/api';

const A_DAY_A_MINUTE = 1440;
const KWOKCTL_PREFIX = 'kwok-';
const KWOKCTL_DEFAULT = 'kwok-kwok';

/** kwokctl's context where there is no doubt which that is: the current one may be production. */
export function chooseContext(current: string, names: string[]): string {
  const kwokctls = names.filter((name) => name.startsWith(KWOKCTL_PREFIX));
  if (kwokctls.includes(current)) return current;
  if (kwokctls.includes(KWOKCTL_DEFAULT)) return KWOKCTL_DEFAULT;
  return (kwokctls.length === 1 && kwokctls[0]) || current;
}

export interface ClusterFacts {
  context: string;
  /** Whether the user gave that name. */
  isNamed: boolean;
  nodes: Node[];
  /** Undefined leaves it to the cluster. */
  timeScale?: number;
}

export type ClusterVerdict =
  | { kind: 'run'; timeScale: number }
  | { kind: 'wait' | 'refuse'; message: string };

/** A cluster with real nodes is touched only when it is named, and then in real time. */
export function judgeCluster({ context, isNamed, nodes, timeScale }: ClusterFacts): ClusterVerdict {
  const real = nodes.find((node) => !isKwokNode(node));
  const isKwok = !real && (nodes.length > 0 || context.startsWith(KWOKCTL_PREFIX));
  if (isKwok) return { kind: 'run', timeScale: timeScale ?? A_DAY_A_MINUTE };

  const doubt = real
    ? `Node ${real.metadata.name} of context ${context} looks real: it lacks the annotation kwok.x-k8s.io/node: fake`
    : `Context ${context} has no nodes, so it may be a real cluster`;
  if (!isNamed) {
    const cure = `To let Snug evict and resize its pods, name it: --context=${context}, or for compose SNUG_CONTEXT=${context}`;
    return { kind: real ? 'refuse' : 'wait', message: `${doubt}. Nothing was changed. ${cure}` };
  }
  if ((timeScale ?? 1) === 1) return { kind: 'run', timeScale: 1 };
  return { kind: 'refuse', message: `${doubt}. A time scale is only for kwok clusters: leave it out` };
}

export function describeTimeScale(timeScale: number): string {
  if (timeScale === 1) return 'in real time';
  return `at time scale ${timeScale}${timeScale === A_DAY_A_MINUTE ? ', a day a minute' : ''}`;
}
