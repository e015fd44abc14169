import type { Node, Pod, Workload } from '../api/index.ts';
import { nodeRefusal } from '../fit/index.ts';
import { lastingTaints } from './node-state.ts';
import { podOfDaemonSet } from './templates.ts';

const WELL_KNOWN_TAINTS_ONLY = { startupTaints: [], statusTaints: [] };

/** The pods that DaemonSets want on a node once it is in service, as their templates have them. */
export function expectedDaemons(node: Node, daemonSets: readonly Workload[]): Pod[] {
  const inService = { ...node, spec: { taints: lastingTaints(node, WELL_KNOWN_TAINTS_ONLY) } };
  return daemonSets
    .flatMap((daemonSet) => podOfDaemonSet(daemonSet) ?? [])
    .filter(({ spec }) => !nodeRefusal(spec, inService));
}
