import { groupOf, type TargetRef } from '@snug/core/api';
import { hasStatusCode } from '../transport/api-error.ts';
import type { KubeClient } from '../transport/client.ts';
import { versionPath, type ApiResource } from '../transport/resources.ts';

export interface DiscoveredResource extends ApiResource {
  hasScale: boolean;
}

interface ApiGroup {
  versions: { groupVersion: string }[];
}

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean }[];
}

/** Finds a kind in the most preferred version of its group that serves it. Undefined when none does. */
export async function discover(
  kube: KubeClient,
  { apiVersion, kind }: Omit<TargetRef, 'name'>,
): Promise<DiscoveredResource | undefined> {
  for (const groupVersion of await versionsOf(kube, groupOf(apiVersion))) {
    const resources = await resourcesOf(kube, groupVersion);
    const found = resources.find(
      (entry) => !entry.name.includes('/') && entry.kind.toLowerCase() === kind.toLowerCase(),
    );
    if (found) {
      const hasScale = resources.some(({ name }) => name === `${found.name}/scale`);
      return {
        apiVersion: groupVersion,
        kind: found.kind,
        plural: found.name,
        namespaced: found.namespaced,
        hasScale,
      };
    }
  }
  return undefined;
}

async function versionsOf(kube: KubeClient, group: string): Promise<string[]> {
  if (!group) return ['v1'];
  try {
    const { versions } = await kube.request<ApiGroup>('GET', `/apis/${encodeURIComponent(group)}`);
    return versions.map(({ groupVersion }) => groupVersion);
  } catch (error) {
    if (hasStatusCode(error, 404)) return [];
    throw error;
  }
}

/** A new group is listed a moment before its version answers. */
async function resourcesOf(kube: KubeClient, groupVersion: string): Promise<ResourceList['resources']> {
  try {
    return (await kube.request<ResourceList>('GET', versionPath(groupVersion))).resources;
  } catch (error) {
    if (hasStatusCode(error, 404)) return [];
    throw error;
  }
}
