import { selects, type StringMap } from '@snug/core/api';
import { badDiscovery, discoveryParts } from '../discovery-flag.ts';
import type { Scalable } from './objects.ts';

/** One `--node-group-auto-discovery` flag. All its parts must match. */
export interface Selection {
  namespace?: string;
  clusterName?: string;
  labels: StringMap;
}

const EXAMPLE = 'clusterapi:namespace=blue,clusterName=shop,tier=batch';

export function readSelection(text: string): Selection {
  const pairs = discoveryParts(text, 'clusterapi', EXAMPLE).map((part) => {
    const [key, value, ...extra] = part.split('=').map((side) => side.trim());
    if (!key || value === undefined || extra.length > 0) throw badDiscovery(text, EXAMPLE);
    return [key, value] as const;
  });
  const { namespace, clusterName, ...labels } = Object.fromEntries(pairs);
  return { namespace, clusterName, labels };
}

export function isSelected({ metadata, spec }: Scalable, selections: Selection[], apiGroup: string): boolean {
  const cluster = spec?.clusterName ?? metadata.labels?.[`${apiGroup}/cluster-name`];
  const matches = ({ namespace, clusterName, labels }: Selection): boolean =>
    (!namespace || namespace === metadata.namespace) &&
    (!clusterName || clusterName === cluster) &&
    selects({ matchLabels: labels }, metadata.labels);
  return selections.length === 0 || selections.some(matches);
}
