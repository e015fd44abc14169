import { namespaceOf, type StringMap, type Vpa } from '@snug/core/api';
import type { KubeClient } from '../transport/client.ts';
import { API } from '../transport/resources.ts';
import { dryRun, readWebhooks } from './probes.ts';
import { excludingSelector, seesCreationOf, type Webhook } from './registration.ts';

// Longer than the webhook waits for its cache. After that, each member's own canary finds the cause.
const TIMEOUT_MS = 1500;

export interface CanaryMember {
  vpa: Vpa;
  podLabels?: StringMap;
  /** Without them, the member is not vouched for. */
  namespaceLabels?: StringMap;
}

/**
 * One canary for several VPAs, in any namespaces: the webhook must have seen the version of each.
 * Returns the members that it proves. The rest need a `runCanary` of their own. It never rejects.
 */
export async function runSharedCanary<Member extends CanaryMember>(
  kube: KubeClient,
  members: readonly Member[],
): Promise<Member[]> {
  const [first, ...rest] = members;
  if (!first) return [];
  const request = { ...first, namespace: namespaceOf(first.vpa), timeoutMs: TIMEOUT_MS };
  const others = rest.map(({ vpa }) => vpa);
  const [isDefaulted, webhooks] = await Promise.all([
    dryRun(kube, request, others).catch(() => false),
    readWebhooks(kube, request).catch(() => []),
  ]);
  const webhook = webhooks.find((each) => seesCreationOf(each, '', 'pods'));
  return isDefaulted && webhook ? members.filter((member) => vouchesFor(webhook, member)) : [];
}

/** Whether a canary that came back from this webhook would also have come back for this member. */
export function vouchesFor(webhook: Webhook, { namespaceLabels, podLabels = {} }: CanaryMember): boolean {
  return (
    seesCreationOf(webhook, 'autoscaling.k8s.io', API.vpas.plural) &&
    // Only the API server can evaluate these.
    !webhook.matchConditions?.length &&
    namespaceLabels !== undefined &&
    excludingSelector(webhook, namespaceLabels, podLabels) === undefined
  );
}
