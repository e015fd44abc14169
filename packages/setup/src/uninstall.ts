import { keyOf, namespaceOf, type Condition, type KubeObject, type Vpa } from '@snug/core/api';
import { REASONS } from '@snug/core/reasons';
import { SECOND_MS } from '@snug/core/units';
import {
  API,
  hasStatusCode,
  isLive,
  LEASE_NAMES,
  type ApiResource,
  type KubeClient,
  type Lease,
} from '@snug/kube';
import { REGISTRATION_NAME } from '@snug/kube/canary';
import { pause } from '@snug/runtime';
import { noneIfForbidden } from './doctor/survey.ts';
import { findProcesses } from './processes.ts';
import { isWrittenByUs, isWrittenOnlyByUs, writesOf } from './writers.ts';

// A running admission puts its registration back well within this, on a busy cluster too.
const RESTORATION_WAIT_MS = 4000;
const LEASE_LOOK_GAP_MS = 2000;
const MADE_BY_US = { labelSelector: 'app.kubernetes.io/managed-by=snug' };
const UPSTREAM_CONDITION_TYPES = [
  'ConfigDeprecated',
  'ConfigUnsupported',
  'NoPodsMatched',
  'RecommendationProvided',
];

export interface UninstallOptions {
  ownNamespace: string;
  isDryRun: boolean;
}

export interface Uninstallation {
  /** As `Kind namespace/name`. */
  deleted: string[];
  /** Set when upstream or a GitOps tool wrote the registration: it is not ours to delete. */
  keptRegistration: boolean;
  /** Those that lost Snug's own conditions, which nothing else would keep current. */
  tidiedVpas: string[];
  /** Where else Snug has left Leases, and so probably more. */
  otherNamespaces: string[];
  /** Snug's Deployments that have not been removed, as `namespace/name`. */
  stillDeployed: string[];
}

/** Removes what Snug's processes made for themselves. VPAs, recommendations, checkpoints and CRDs stay. */
export async function uninstall(kube: KubeClient, options: UninstallOptions): Promise<Uninstallation> {
  const { ownNamespace, isDryRun } = options;
  const deleted: string[] = [];
  const remove = async (resource: ApiResource, object: KubeObject): Promise<void> => {
    const body = { preconditions: { uid: object.metadata.uid } };
    if (isDryRun || (await kube.delete(resource, object.metadata, { body }))) {
      deleted.push(`${resource.kind} ${keyOf(object)}`);
    }
  };

  const registration = await kube.find<KubeObject>(API.mutatingWebhooks, { name: REGISTRATION_NAME });
  const wasOurs =
    !!registration &&
    isWrittenByUs(registration) &&
    !(await servesUpstream(kube, registration, ownNamespace));
  if (wasOurs) await remove(API.mutatingWebhooks, registration);
  const isOurs = wasOurs && (isDryRun || !(await isTakenOver(kube)));

  for (const resource of [API.secrets, API.configMaps]) {
    const made = await kube.list<KubeObject>(resource, ownNamespace, { query: MADE_BY_US });
    for (const object of made) await remove(resource, object);
  }
  const leases = await kube.list<Lease>(API.leases, ownNamespace);
  const removals = leases.map(async (lease) => {
    // Left in place, the heartbeat would let upstream's updater evict for another minute without a webhook.
    const isOurHeartbeat = isOurs && lease.metadata.name === LEASE_NAMES.admission && isWrittenByUs(lease);
    if (isOurHeartbeat || (isWrittenOnlyByUs(lease) && (await isAbandoned(kube, lease)))) {
      await remove(API.leases, lease);
    }
  });
  await Promise.all(removals);
  return {
    deleted,
    keptRegistration: !!registration && !isOurs,
    tidiedVpas: await tidyVpas(kube, isDryRun),
    otherNamespaces: (await namespacesWithLeases(kube)).filter((name) => name !== ownNamespace),
    stillDeployed: (await findProcesses(kube).catch(noneIfForbidden))
      .filter(({ maker }) => maker === 'Snug')
      .map(({ namespace, name }) => `${namespace}/${name}`),
  };
}

async function namespacesWithLeases(kube: KubeClient): Promise<string[]> {
  const lists = Object.values(LEASE_NAMES).map((name) =>
    kube
      .list<Lease>(API.leases, undefined, { query: { fieldSelector: `metadata.name=${name}` } })
      .catch(noneIfForbidden),
  );
  const ours = (await Promise.all(lists)).flat().filter(isWrittenOnlyByUs);
  return [...new Set(ours.map(namespaceOf))].toSorted();
}

/** Upstream registers only at its start, and a last pod of Snug's may have put its own CA in since. */
async function servesUpstream(
  kube: KubeClient,
  registration: KubeObject,
  namespace: string,
): Promise<boolean> {
  if (isWrittenOnlyByUs(registration)) return false;
  const heartbeat = await kube.find<Lease>(API.leases, { namespace, name: LEASE_NAMES.admission });
  if (!isLive(heartbeat, Date.now())) return false;
  const latest = writesOf(heartbeat).toSorted((a, b) => b.atMs - a.atMs)[0];
  return !latest?.isOurs && writesOf(registration).some(({ manager }) => manager === latest?.manager);
}

/** On the way back, upstream registers some seconds after its start. Throws if it was Snug that did. */
async function isTakenOver(kube: KubeClient): Promise<boolean> {
  await pause(RESTORATION_WAIT_MS);
  const successor = await kube.find<KubeObject>(API.mutatingWebhooks, { name: REGISTRATION_NAME });
  if (!successor || !isWrittenByUs(successor)) return successor !== undefined;
  throw new Error(
    `${REGISTRATION_NAME} came back, because admission is still running. Stop Snug first ` +
      '(`helm uninstall`, delete its Deployments, or `docker compose down`), then run this again',
  );
}

/** A process that is removed together with its rights cannot give up its Lease, so this waits for it to run out. */
async function isAbandoned(kube: KubeClient, lease: Lease): Promise<boolean> {
  if (!isLive(lease, Date.now())) return true;
  const waitMs = (lease.spec?.leaseDurationSeconds ?? 0) * SECOND_MS + LEASE_LOOK_GAP_MS;
  for (const untilMs = performance.now() + waitMs; performance.now() < untilMs;) {
    await pause(LEASE_LOOK_GAP_MS);
    const latest = await kube.find<Lease>(API.leases, lease.metadata);
    if (!latest?.spec?.holderIdentity) return true;
    if (latest.spec.renewTime !== lease.spec?.renewTime) return false;
  }
  return true;
}

async function tidyVpas(kube: KubeClient, isDryRun: boolean): Promise<string[]> {
  if (!(await kube.find(API.crds, { name: `${API.vpas.plural}.autoscaling.k8s.io` }))) return [];
  const marked = (await kube.list<Vpa>(API.vpas)).filter(({ status }) =>
    status?.conditions?.some(isOurCondition),
  );
  for (const vpa of isDryRun ? [] : marked) await dropOurConditions(kube, vpa);
  return marked.map(keyOf);
}

async function dropOurConditions(kube: KubeClient, { metadata, status }: Vpa, triesLeft = 5): Promise<void> {
  const patch = {
    metadata: { resourceVersion: metadata.resourceVersion },
    status: { conditions: status?.conditions?.filter((condition) => !isOurCondition(condition)) },
  };
  try {
    await kube.patch(API.vpas, metadata, patch, { subresource: 'status' });
  } catch (error) {
    if (!hasStatusCode(error, 404, 409) || triesLeft === 0) throw error;
    const latest = await kube.find<Vpa>(API.vpas, metadata);
    if (latest) await dropOurConditions(kube, latest, triesLeft - 1);
  }
}

function isOurCondition({ type, reason = '' }: Condition): boolean {
  return !UPSTREAM_CONDITION_TYPES.includes(type) && Object.hasOwn(REASONS, reason);
}
