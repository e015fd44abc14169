import { UPDATER_ANNOTATIONS } from '@snug/core/annotations';
import { NO_GATES, type KubeObject } from '@snug/core/api';
import { formatStored, readStored } from '@snug/core/holds';
import { DEFAULT_UPDATE_SETTINGS, type UpdateSettings } from '@snug/core/updates';
import { hasStatusCode } from '../transport/api-error.ts';
import type { KubeClient } from '../transport/client.ts';
import { API } from '../transport/resources.ts';

const LEASE_NAME = 'snug-updater-settings';
const { key } = UPDATER_ANNOTATIONS.settings;

/** Lets `snug explain` and the dashboard reach the updater's verdicts without knowing its flags. */
export async function publishUpdateSettings(
  kube: KubeClient,
  namespace: string,
  settings: UpdateSettings,
): Promise<void> {
  const metadata = { namespace, name: LEASE_NAME, annotations: { [key]: formatStored(settings) } };
  try {
    await kube.patch(API.leases, metadata, { metadata });
  } catch (error) {
    if (!hasStatusCode(error, 404)) throw error;
    await kube.create(API.leases, { metadata });
  }
}

/** Undefined where no updater has published its own or the caller may not read them. */
export async function readUpdateSettings(
  kube: KubeClient,
  namespace: string,
): Promise<UpdateSettings | undefined> {
  const lease = await kube
    .get<KubeObject>(API.leases, { namespace, name: LEASE_NAME })
    .catch((error: unknown) => {
      if (!hasStatusCode(error, 403, 404)) throw error;
      return undefined;
    });
  if (!lease) return undefined;
  const stored = readStored(lease, key);
  return { ...overDefaults(DEFAULT_UPDATE_SETTINGS, stored), gates: overDefaults(NO_GATES, stored?.gates) };
}

function overDefaults<T extends object>(defaults: T, stored: unknown): T {
  const entries = Object.entries(defaults).map(([name, fallback]) => {
    const value = (stored as Record<string, unknown> | null | undefined)?.[name];
    return [name, typeof value === typeof fallback ? value : fallback];
  });
  return Object.fromEntries(entries) as T;
}
