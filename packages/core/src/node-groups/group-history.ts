import type { Node } from '../api/index.ts';
import type { Host, NodeTemplate } from '../fit/index.ts';
import { HOUR_MS, readableDuration } from '../units/index.ts';
import { stayingMembers, type Description, type NodeGroup } from './group.ts';
import { isInService, isYoung, lacksGpus } from './node-state.ts';
import { optionsOf, type ScalingSettings } from './settings.ts';

const DRAIN_HOLD_MS = HOUR_MS;

export type ScalingEvent = keyof ScalingSettings['delayAfterMs'];

/** What is remembered about a group between decisions. Losing it costs only time. */
export class GroupHistory {
  lastTemplate: NodeTemplate | undefined;
  private readonly lastMs: Partial<Record<ScalingEvent, number>> = {};
  private lastEstimate: string | undefined;
  private waitingSinceMs: number | undefined;
  private givenUp = 0;
  private lastRefusal: { atMs: number; cause: string } | undefined;
  /** Of its young nodes, by name. */
  private hasStarted = new Map<string, boolean>();
  private lastBackOff: { sinceMs: number; forMs: number; cause: string } | undefined;

  constructor(private readonly settings: ScalingSettings) {}

  note(event: ScalingEvent, nowMs: number): void {
    this.lastMs[event] = nowMs;
    if (event === 'add') this.waitingSinceMs = nowMs;
    if (event === 'delete') this.lastRefusal = undefined;
  }

  /** A provider may take removals one at a time, each about as slow as an addition. */
  isRemoving(nowMs: number): boolean {
    return nowMs - (this.lastMs.delete ?? -Infinity) < this.settings.provisionMs;
  }

  /** A drain has been in vain, as the provider did not remove its node. */
  noteRefusedRemoval(cause: string, nowMs: number): void {
    this.lastRefusal = { atMs: nowMs, cause };
  }

  /** Or pods would be moved to and fro between nodes that all stay. The node that was emptied is tried again meanwhile. */
  drainHold(nowMs: number): string | undefined {
    const { atMs = -Infinity, cause } = this.lastRefusal ?? {};
    return nowMs - atMs < DRAIN_HOLD_MS ? `its group could not remove an empty node: ${cause}` : undefined;
  }

  /** Another estimate means another kind of machine, of which the last node says nothing. */
  noteDescription(description: Description): void {
    if (description.kind !== 'estimate') return;
    const estimate = JSON.stringify(description.node);
    if (estimate !== (this.lastEstimate ?? estimate)) this.lastTemplate = undefined;
    this.lastEstimate = estimate;
  }

  /** How many nodes are still expected. `lost` says why, on the one call that gives the missing ones up. */
  review(group: NodeGroup, nowMs: number): { awaited: number; lost?: string } {
    const missing = Math.max(0, group.targetSize - stayingMembers(group).length);
    this.givenUp = Math.min(this.givenUp, missing);
    const awaited = missing - this.givenUp;
    this.waitingSinceMs = awaited > 0 ? (this.waitingSinceMs ?? nowMs) : undefined;
    if (this.waitingSinceMs === undefined) return { awaited };

    const { provisionMs } = optionsOf(group, this.settings);
    const isLate = nowMs - this.waitingSinceMs > provisionMs;
    const lateness = `${awaited} of its nodes did not arrive within ${readableDuration(provisionMs)}`;
    const lost = group.failure ?? (isLate ? lateness : undefined);
    if (!lost) return { awaited };
    this.givenUp = missing;
    this.backOff(lost, nowMs);
    return { awaited: 0, lost };
  }

  /** Backs off, and says why, on the one call that finds nodes which joined and never got into service. */
  reviewStarts(
    group: NodeGroup,
    hosts: readonly Host[],
    model: Node | undefined,
    nowMs: number,
  ): string | undefined {
    const { provisionMs } = optionsOf(group, this.settings);
    const before = this.hasStarted;
    this.hasStarted = new Map();
    const failed: Host[] = [];
    for (const host of hosts) {
      // One that has served and then dies, as a spot node may, says nothing about the next.
      const hasStarted =
        before.get(host.name) === true || (isInService(host.node, this.settings) && !lacksGpus(host, model));
      if (isYoung(host.node, provisionMs, nowMs)) this.hasStarted.set(host.name, hasStarted);
      else if (before.has(host.name) && !hasStarted) failed.push(host);
    }
    if (failed.length === 0) return undefined;
    const cause = `${failed.length} of its nodes did not get into service within ${readableDuration(provisionMs)}`;
    // The nodes of one order run out of time in several scans.
    if (!this.growthHold(nowMs)) this.backOff(cause, nowMs);
    return cause;
  }

  backOff(cause: string, nowMs: number): void {
    const { initialMs, maxMs, resetMs } = this.settings.backOff;
    const last = this.lastBackOff;
    const forMs = last && nowMs - last.sinceMs < resetMs ? Math.min(maxMs, 2 * last.forMs) : initialMs;
    this.lastBackOff = { sinceMs: nowMs, forMs, cause };
  }

  growthHold(nowMs: number): string | undefined {
    if (!this.lastBackOff) return undefined;
    const { sinceMs, forMs, cause } = this.lastBackOff;
    return nowMs < sinceMs + forMs ? `backing off for ${readableDuration(forMs)}: ${cause}` : undefined;
  }

  removalHold(nowMs: number): string | undefined {
    const event = (['add', 'delete', 'failure'] as const).find(
      (each) => nowMs - (this.lastMs[each] ?? -Infinity) < this.settings.delayAfterMs[each],
    );
    return event && `--scale-down-delay-after-${event} has not passed`;
  }
}
