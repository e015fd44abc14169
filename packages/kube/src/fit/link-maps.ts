import type { KubeObject, StringMap } from '@snug/core/api';
import { Cache } from '../cache/cache.ts';
import type { WatchContext } from '../cache/scope.ts';
import { pick } from '../slim/meta.ts';
import { API } from '../transport/resources.ts';

export interface ConfigMap extends KubeObject {
  data?: StringMap;
}

export interface LinkContext extends WatchContext {
  /** Where Snug keeps its own objects. */
  ownNamespace: string;
}

/** The ConfigMaps through which `snug nodes` and the other processes meet. It creates them. */
export const LINK_MAPS = {
  offers: 'snug-node-groups',
  orders: 'snug-node-orders',
  budget: 'snug-disruption-budget',
};

export const OFFERS_KEY = 'offers';

/** A cache of at most one ConfigMap, which RBAC can grant by name. */
export function watchConfigMap(context: LinkContext, name: string): Cache<ConfigMap> {
  return new Cache<ConfigMap>(context, {
    resource: API.configMaps,
    scope: { namespace: context.ownNamespace },
    query: { fieldSelector: `metadata.name=${name}` },
    optional: true,
    slim: ({ metadata, data }) => ({
      metadata: pick(metadata, ['name', 'namespace', 'uid', 'resourceVersion']),
      data,
    }),
  });
}
