import type { Pod } from '../api/index.ts';
import { hostPortsOf, portsClash } from './host-ports.ts';
import { requiredTerms, termSelects, type NamespaceLabels } from './pod-terms.ts';

/** Tells which pods cannot share a node with this one, by a host port or by the anti-affinity of either. */
export function foeTestOf(pod: Pod, labels: NamespaceLabels): (other: Pod) => boolean {
  const ports = hostPortsOf(pod.spec);
  const aversions = requiredTerms(pod, 'podAntiAffinity');
  return (other) =>
    ports.some((port) => hostPortsOf(other.spec).some((held) => portsClash(port, held))) ||
    aversions.some((term) => termSelects(term, other, labels)) ||
    requiredTerms(other, 'podAntiAffinity').some((term) => termSelects(term, pod, labels));
}
