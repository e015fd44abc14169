import type { Pod } from '../api/index.ts';
import type { Host } from './host.ts';
import type { Refusal } from './refusal.ts';
import type { FitSnapshot } from './snapshot.ts';
import { volumeNeeds, type VolumeNeed } from './volume-needs.ts';

/** Where one pod's volumes let it run. */
export class VolumeFilter {
  private readonly needs: VolumeNeed[];

  constructor(
    private readonly snapshot: FitSnapshot,
    pod: Pod,
  ) {
    this.needs = volumeNeeds(pod, snapshot.storage);
  }

  /** Why a pass would prove nothing. */
  get doubt(): string | undefined {
    return this.needs.find((need) => need.kind === 'unknown')?.why;
  }

  refusal(host: Host): Refusal | undefined {
    for (const need of this.needs) {
      const detail = this.obstacle(need, host);
      if (detail) return { filter: 'Volumes', detail };
    }
    return undefined;
  }

  private obstacle(need: VolumeNeed, host: Host): string | undefined {
    if (need.kind !== 'somewhere') return need.kind === 'nowhere' ? need.why : undefined;
    if (need.isExclusive && this.snapshot.index.usersOfClaim(need.claimKey).size > 0) {
      return `another pod holds the ReadWriteOncePod claim ${need.claimKey}`;
    }
    if (!need.allows(host.node)) return `out of reach of claim ${need.claimKey}`;
    return need.driver && this.exceedsAttachLimit(need.driver, host)
      ? `no more ${need.driver} volumes can be attached`
      : undefined;
  }

  private exceedsAttachLimit(driver: string, host: Host): boolean {
    const { storage } = this.snapshot;
    const drivers = storage?.csiNodes.get(host.name)?.spec?.drivers;
    const limit = drivers?.find(({ name }) => name === driver)?.allocatable?.count;
    if (limit === undefined) return false;
    const claimsOf = (needs: VolumeNeed[]): string[] =>
      needs.flatMap((need) => (need.kind === 'somewhere' && need.driver === driver ? need.claimKey : []));
    const attached = new Set(
      [...host.load.tenants].flatMap(({ pod }) => claimsOf(volumeNeeds(pod, storage))),
    );
    const added = new Set(claimsOf(this.needs).filter((claimKey) => !attached.has(claimKey)));
    return added.size > 0 && attached.size + added.size > limit;
  }
}
