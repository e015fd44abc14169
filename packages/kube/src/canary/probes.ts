import { ADMISSION_ANNOTATIONS } from '@snug/core/annotations';
import { keyOf, type StringMap, type Vpa } from '@snug/core/api';
import type { CallOptions, KubeClient } from '../transport/client.ts';
import { API } from '../transport/resources.ts';
import { REGISTRATION_NAME, WEBHOOK_NAME, type Registration, type Webhook } from './registration.ts';

// Upstream registers a timeout of 30 s, and nobody should wait that long to learn of a frozen webhook.
const DEFAULT_TIMEOUT_MS = 5000;

export const CANARY_PREFIX = 'snug-canary-';
// What upstream's webhook, which leaves no mark, fills in. Another mode is a policy engine's doing.
const DEFAULT_MODES: unknown[] = ['Recreate', 'Auto'];

export interface CanaryRequest {
  namespace: string;
  /** Snug's webhook answers only once it has seen this version of this VPA. */
  vpa?: Vpa;
  /** The labels of the pods in question, for the registration's `objectSelector`. */
  podLabels?: StringMap;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** True when the webhook has filled in the canary, and so has seen the request's VPA and the `others`. */
export async function dryRun(
  kube: KubeClient,
  request: CanaryRequest,
  others: readonly Vpa[] = [],
): Promise<boolean> {
  const { namespace, vpa, podLabels } = request;
  const annotations = vpa && {
    [ADMISSION_ANNOTATIONS.canary.key]: [
      `${vpa.metadata.name}@${vpa.metadata.resourceVersion}`,
      ...others.map((other) => `${keyOf(other)}@${other.metadata.resourceVersion}`),
    ].join(),
  };
  const spec: Vpa['spec'] = { targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'snug-canary' } };
  const canary = {
    metadata: { generateName: CANARY_PREFIX, namespace, labels: podLabels, annotations },
    spec,
  };
  const answer = await kube.create(API.vpas, canary, { ...callOptions(request), query: { dryRun: 'All' } });
  const isMarked = answer.metadata.annotations?.[ADMISSION_ANNOTATIONS.canaryAnswered.key] !== undefined;
  return isMarked || DEFAULT_MODES.includes(answer.spec.updatePolicy?.updateMode);
}

/** Charts give the registration other names, but keep the webhook's. */
export async function readWebhooks(kube: KubeClient, request: CanaryRequest): Promise<Webhook[]> {
  const options = callOptions(request);
  const named = await kube.find<Registration>(API.mutatingWebhooks, { name: REGISTRATION_NAME }, options);
  if (named) return named.webhooks ?? [];
  const all = await kube.list<Registration>(API.mutatingWebhooks, undefined, options).catch(() => []);
  return all.flatMap(({ webhooks = [] }) => webhooks).filter(({ name }) => name === WEBHOOK_NAME);
}

export function callOptions({ timeoutMs = DEFAULT_TIMEOUT_MS, signal }: CanaryRequest): CallOptions {
  return { urgent: true, timeoutMs, signal };
}
