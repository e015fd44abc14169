import { namespaceOf, selects, type Pod, type StringMap } from '../api/index.ts';
import type { Tenant } from './host.ts';
import { coversNamespace, demandedLabels, requiredTerms, type PodTerm } from './pod-terms.ts';
import { SetMap } from './set-map.ts';

const ANY = '*';
// Every pod event walks the indexed labels, so past this many, those that no pod carries are dropped.
const LABELS_KEPT = 64;

/** Finds the pods that a rule concerns, without walking the others. */
export class TenantIndex {
  readonly namespaceLabels = new Map<string, StringMap>();
  private readonly byNamespace = new SetMap<Tenant>();
  /** A label is indexed from the first time that a selector asks for it. */
  private readonly byLabel = new Map<string, SetMap<Tenant>>();
  /** Pods with anti-affinity, under labels that the pods they shun must carry. */
  private readonly byShunnedLabel = new SetMap<Tenant>();
  private readonly byClaim = new SetMap<Tenant>();

  toggle(tenant: Tenant, isPresent: boolean): void {
    const { pod } = tenant;
    this.byNamespace.toggle(namespaceOf(pod), tenant, isPresent);
    for (const [key, index] of this.byLabel) toggleLabel(index, key, tenant, isPresent);
    for (const slot of requiredTerms(pod, 'podAntiAffinity').flatMap(shunnedSlots)) {
      this.byShunnedLabel.toggle(slot, tenant, isPresent);
    }
    for (const { persistentVolumeClaim: claim } of pod.spec.volumes ?? []) {
      if (claim) this.byClaim.toggle(`${namespaceOf(pod)}/${claim.claimName}`, tenant, isPresent);
    }
  }

  selectedBy(term: PodTerm): Tenant[] {
    if (!term.selector) return [];
    const namespaces = term.namespaceSelector
      ? [...this.byNamespace.keys()].filter((name) => coversNamespace(term, name, this.namespaceLabels))
      : [...new Set(term.namespaces)];
    return namespaces
      .flatMap((namespace) => this.candidates(term, namespace))
      .flatMap((tenants) => [...tenants].filter(({ pod }) => selects(term.selector, pod.metadata.labels)));
  }

  /** Every pod whose anti-affinity may select this one. */
  mayShun(pod: Pod): Set<Tenant> {
    const labels = Object.entries(pod.metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`);
    const slots = [namespaceOf(pod), ANY].flatMap((scope) => [ANY, ...labels].map((at) => `${scope}/${at}`));
    return new Set(slots.flatMap((slot) => [...this.byShunnedLabel.get(slot)]));
  }

  usersOfClaim(claimKey: string): ReadonlySet<Tenant> {
    return this.byClaim.get(claimKey);
  }

  private candidates({ selector }: PodTerm, namespace: string): ReadonlySet<Tenant>[] {
    const size = (sets: ReadonlySet<Tenant>[]): number => sets.reduce((sum, set) => sum + set.size, 0);
    return demandedLabels(selector)
      .map(({ key, values }) => values.map((value) => this.labelIndex(key).get(`${namespace}/${value}`)))
      .reduce((best, sets) => (size(sets) < size(best) ? sets : best), [this.byNamespace.get(namespace)]);
  }

  private labelIndex(key: string): SetMap<Tenant> {
    let index = this.byLabel.get(key);
    if (index) return index;
    if (this.byLabel.size >= LABELS_KEPT) {
      for (const [other, { isEmpty }] of this.byLabel) if (isEmpty) this.byLabel.delete(other);
    }
    this.byLabel.set(key, (index = new SetMap()));
    for (const namespace of this.byNamespace.keys()) {
      for (const tenant of this.byNamespace.get(namespace)) toggleLabel(index, key, tenant, true);
    }
    return index;
  }
}

function toggleLabel(index: SetMap<Tenant>, key: string, tenant: Tenant, isPresent: boolean): void {
  const value = tenant.pod.metadata.labels?.[key];
  if (value !== undefined) index.toggle(`${namespaceOf(tenant.pod)}/${value}`, tenant, isPresent);
}

function shunnedSlots({ selector, namespaces, namespaceSelector }: PodTerm): string[] {
  const [label] = demandedLabels(selector);
  const labels = label?.values.map((value) => `${label.key}=${value}`) ?? [ANY];
  return (namespaceSelector ? [ANY] : namespaces).flatMap((scope) => labels.map((at) => `${scope}/${at}`));
}
