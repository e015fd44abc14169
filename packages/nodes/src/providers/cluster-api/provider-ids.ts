/** Providers spell the front of an ID differently on machines and nodes, but Azure's scale sets repeat its end. */
function endOf(providerId: string): string {
  const isScaleSet = /^azure:.*virtualMachineScaleSets/i.test(providerId);
  return isScaleSet ? providerId.toLowerCase() : providerId.slice(providerId.lastIndexOf('/') + 1);
}

/** Finds things by a node's provider ID. */
export class ByProviderId<T> {
  private readonly byWhole = new Map<string, T>();
  private readonly wholesByEnd = new Map<string, Set<string>>();

  set(providerId: string, item: T): void {
    this.byWhole.set(providerId, item);
    const end = endOf(providerId);
    this.wholesByEnd.set(end, (this.wholesByEnd.get(end) ?? new Set<string>()).add(providerId));
  }

  exactly(providerId = ''): T | undefined {
    return this.byWhole.get(providerId);
  }

  /** Nothing where several IDs end alike, as the same number in two regions. */
  byEnd(providerId = ''): T | undefined {
    const [only, other] = this.wholesByEnd.get(endOf(providerId)) ?? [];
    return only !== undefined && other === undefined ? this.byWhole.get(only) : undefined;
  }
}
