import { keyOf, type Pod } from '../api/index.ts';
import { readableAmount, RESOURCES } from '../units/index.ts';
import { totalRequests } from './host.ts';
import { withResources, type NewResources } from './replacement.ts';
import { effectiveRequests } from './requests.ts';
import type { FitSnapshot } from './snapshot.ts';

export type InPlaceFit =
  | { kind: 'fits' }
  /** In the kubelet's words: `deferred` waits for other pods to go; `infeasible` exceeds the whole node. */
  | { kind: 'deferred' | 'infeasible' | 'unknown'; message: string };

/** What the kubelet of a running pod's node would make of these requests. */
export function fitInPlace(snapshot: FitSnapshot, pod: Pod, resources: NewResources): InPlaceFit {
  const host = snapshot.hosts.get(pod.spec.nodeName ?? '');
  if (!host) return { kind: 'unknown', message: 'its node is not known' };
  const wanted = effectiveRequests({ ...withResources(pod, resources), status: undefined });
  const held = effectiveRequests(pod);
  const unlisted = totalRequests(snapshot.lateMirrors(host));
  const others = snapshot.without(keyOf(pod), () => ({ ...host.load.requested }));

  let deferred: InPlaceFit | undefined;
  for (const resource of RESOURCES) {
    const shortage = (amount: number, state: string): string =>
      `it needs ${readableAmount(resource, wanted[resource])} of ${resource}, and node ${host.name} has ` +
      `${readableAmount(resource, Math.max(0, amount))} ${state}`;
    const whole = host.allocatable[resource];
    if (wanted[resource] > whole) return { kind: 'infeasible', message: shortage(whole, 'in all') };
    const free = whole - others[resource] - unlisted[resource];
    const isOvercommitted = held[resource] > free;
    // On an overcommitted node, giving some back must not count as a shortage.
    if (wanted[resource] > free && !(isOvercommitted && wanted[resource] < held[resource])) {
      deferred ??= { kind: 'deferred', message: shortage(free, 'for it') };
    }
  }
  return deferred ?? { kind: 'fits' };
}
