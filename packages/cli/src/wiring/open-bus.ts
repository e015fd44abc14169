import { Bus, readRedisSettings } from '@snug/bus';
import type { KubeObject } from '@snug/core/api';
import { API, type WatchContext } from '@snug/kube';
import { persist } from '@snug/runtime';

/** The cluster's queues in the Redis of `REDIS_URL`. It returns at once, and connects in the background. */
export function openBus({ kube, log, signal }: WatchContext, prefix = ''): Bus {
  const redis = readRedisSettings(process.env);
  const readClusterId = async (): Promise<string> =>
    prefix || ((await kube.get<KubeObject>(API.namespaces, { name: 'kube-system' })).metadata.uid ?? '');
  const clusterId = persist(
    { action: 'identify the cluster (--redis-prefix does without)', log, signal },
    readClusterId,
  );
  return new Bus({ redis, clusterId, log });
}
