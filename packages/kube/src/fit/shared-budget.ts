import { setImmediate } from 'node:timers/promises';
import { readBudgetShare, writeRecord } from '@snug/core/node-groups';
import { SECOND_MS } from '@snug/core/units';
import { repeat } from '@snug/runtime';
import { hasStatusCode } from '../transport/api-error.ts';
import { API } from '../transport/resources.ts';
import { LINK_MAPS, type ConfigMap, type LinkContext } from './link-maps.ts';

export interface SharedBudgetOptions {
  holder: 'updater' | 'nodes';
  /** The cap on evicted pods whose replacements are not Ready. The updater's goes for both; 0 is none. */
  limit: number;
  /** How many of those are this process's now. */
  inUse(): number;
  /** False while there is nobody to share with, which spares every call to the API server. */
  isShared(): boolean;
}

const SHARE_LIFE_MS = 60 * SECOND_MS;
const SETTLE_INTERVAL_MS = SECOND_MS;
const RETRY_AFTER_MS = 250;
const MOST_CONFLICTS = 3;

/**
 * One cap on disruptions for the updater and `snug nodes` together. Each holds a share in a ConfigMap, and
 * raises it by compare-and-swap before it evicts. The share of a process that died lapses in a minute.
 */
export class SharedBudget {
  private held = 0;
  /** Evictions that `inUse()` counts and that have no slot yet. */
  private asking = 0;
  private writtenAtMs = -Infinity;
  private refusedAtMs = -Infinity;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: LinkContext,
    private readonly options: SharedBudgetOptions,
  ) {
    repeat(SETTLE_INTERVAL_MS, { ...context, action: 'settle the shared disruption budget' }, () =>
      this.inTurn(() => this.settle()),
    );
  }

  get isShared(): boolean {
    return this.options.isShared();
  }

  /** Whether the share covers the coming eviction. Count it in `inUse()` first, and take it out at once if not. */
  async covers(): Promise<boolean> {
    if (!this.isShared) return true;
    this.asking++;
    const answer = this.inTurn(() => this.grantOne());
    // Nothing is counted until the caller has heard the answer.
    void this.inTurn(() => setImmediate().then(() => this.asking--));
    return answer;
  }

  private async grantOne(): Promise<boolean> {
    const wanted = this.granted + 1;
    if (wanted <= this.held && !this.isAging) return true;
    if (Date.now() - this.refusedAtMs < RETRY_AFTER_MS) return false;
    const isGranted = await this.hold(wanted, true);
    if (!isGranted) this.refusedAtMs = Date.now();
    return isGranted;
  }

  private get granted(): number {
    return Math.max(this.options.inUse() - this.asking, 0);
  }

  private get isAging(): boolean {
    return Date.now() - this.writtenAtMs > SHARE_LIFE_MS / 2;
  }

  /** Gives back what is no longer used, renews the rest, and owns up to evictions from before the sharing. */
  private async settle(): Promise<void> {
    if (!this.isShared) return;
    const { granted } = this;
    const isUnwritten = this.writtenAtMs === -Infinity;
    if (isUnwritten || granted !== this.held || (this.held > 0 && this.isAging))
      await this.hold(granted, false);
  }

  private async hold(held: number, mustFit: boolean): Promise<boolean> {
    const { kube, ownNamespace: namespace } = this.context;
    const { holder } = this.options;
    const limit = Number.isFinite(this.options.limit) ? this.options.limit : 0;
    const where = { namespace, name: LINK_MAPS.budget };
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const map = await kube.find<ConfigMap>(API.configMaps, where, { urgent: true });
      if (!map) return false;
      const nowMs = Date.now();
      const other = readBudgetShare(map.data?.[holder === 'updater' ? 'nodes' : 'updater']);
      const cap = holder === 'nodes' ? (other?.limit ?? limit) : limit;
      const taken = other && nowMs < other.untilMs ? other.held : 0;
      if (mustFit && cap > 0 && held + taken > cap) return false;
      const data = { [holder]: writeRecord({ untilMs: nowMs + SHARE_LIFE_MS, held, limit }) };
      try {
        const { resourceVersion } = map.metadata;
        await kube.patch(API.configMaps, where, { metadata: { resourceVersion }, data }, { urgent: true });
        this.held = held;
        this.writtenAtMs = nowMs;
        return true;
      } catch (error) {
        if (hasStatusCode(error, 409)) continue;
        // The write may have landed, so only the lesser share is sure, and the next turn writes again.
        this.held = Math.min(this.held, held);
        this.writtenAtMs = -Infinity;
        throw error;
      }
    }
    return false;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }
}
