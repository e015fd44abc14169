import type { KubeObject, ObjectMeta } from '@snug/core/api';

/** The least metadata that a cache can keep. */
export function identityOf({ metadata: { name, namespace, uid, resourceVersion } }: KubeObject): ObjectMeta {
  return { name, namespace, uid, resourceVersion };
}
