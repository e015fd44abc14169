import { keyOf, parseTime, type KubeObject } from '@snug/core/api';
import { MINUTE_MS, SECOND_MS } from '@snug/core/units';
import { API, isLeaseHeld, type ApiResource, type KubeClient, type Lease } from '@snug/kube';

const LEASES = { 'cluster-autoscaler': 'The cluster autoscaler', 'karpenter-leader-election': 'Karpenter' };
const STATUS_MAP = 'cluster-autoscaler-status';
const STATUS_ANNOTATION = 'cluster-autoscaler.kubernetes.io/last-updated';
/** It rewrites its status on every scan. */
const STATUS_LIFE_MS = 3 * MINUTE_MS;
const CLOCK_SKEW_MS = 30 * SECOND_MS;

/** Says which other node autoscaler is at work, and how that shows. */
export async function findRival(kube: KubeClient, ownLease: string | undefined): Promise<string | undefined> {
  const named = <T>(resource: ApiResource, name: string): Promise<T[]> =>
    kube.list<T>(resource, undefined, { query: { fieldSelector: `metadata.name=${name}` } });

  for (const [name, rival] of Object.entries(LEASES)) {
    const held = (await named<Lease>(API.leases, name)).find(
      (lease) => isLeaseHeld(lease, Date.now(), CLOCK_SKEW_MS) && keyOf(lease) !== ownLease,
    );
    if (held) return `${rival} holds the Lease ${keyOf(held)}`;
  }
  const status = (await named<KubeObject>(API.configMaps, STATUS_MAP)).find(
    ({ metadata }) => Date.now() - parseGoTime(metadata.annotations?.[STATUS_ANNOTATION]) < STATUS_LIFE_MS,
  );
  return status && `The cluster autoscaler is updating the ConfigMap ${keyOf(status)}`;
}

/** `2026-01-02 15:04:05.999999999 +0000 UTC`, or RFC 3339. */
function parseGoTime(text = ''): number {
  return parseTime(text.replace(/^(\S+) (\S+) ([+-]\d\d)(\d\d).*$/, '$1T$2$3:$4')) ?? 0;
}
