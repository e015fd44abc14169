import type { KeyQueue } from '@snug/bus';
import { UPDATER_ANNOTATIONS } from '@snug/core/annotations';
import { hasStartupBoost, keyOf, modeOf } from '@snug/core/api';
import { backOffOf, formatBackOff } from '@snug/core/holds';
import { MINUTE_MS, SECOND_MS } from '@snug/core/units';
import { allowedDisruptions, conditionsOf, nextChangeMs } from '@snug/core/updates';
import type { KubeClient } from '@snug/kube';
import type { NodeOrders } from '@snug/kube/fit';
import type { UpdateSources } from '@snug/kube/snapshot';
import type { LostMarks } from './actions/lost-marks.ts';
import { annotateVpa } from './annotate-vpa.ts';
import type { UpdaterConfig } from './config.ts';
import type { Contests } from './contests.ts';
import type { Ledger } from './ledger.ts';
import { turnRequestFor, type Planner, type Review } from './planner.ts';
import type { UpdaterMetrics } from './reporting/metrics.ts';
import type { StatusWriter } from './reporting/status-writer.ts';
import type { Shortlists } from './scheduling/shortlists.ts';
import type { Lanes } from './scheduling/turns.ts';
import type { UsagePatches } from './scheduling/usage-patches.ts';
import type { WakeUps } from './scheduling/wake-ups.ts';

// An order for a node lapses unless it is repeated.
const REORDER_MS = MINUTE_MS;

export interface ReconcilerParts {
  kube: KubeClient;
  config: UpdaterConfig;
  sources: UpdateSources;
  planner: Planner;
  ledger: Ledger;
  lostMarks: LostMarks;
  lanes: Lanes;
  shortlists: Shortlists;
  contests?: Contests;
  wakeUps: WakeUps;
  usagePatches: UsagePatches;
  status: StatusWriter;
  metrics: UpdaterMetrics;
  orders: NodeOrders;
  capacity: KeyQueue;
}

/** The worker of the drift queue: looks at one VPA, says where it stands, and asks for a turn if it needs one. */
export class Reconciler {
  /** VPAs with a pod that is due or boosted. A boost must end even if the VPA has stopped asking for one. */
  private readonly unsettled = new Set<string>();

  constructor(private readonly parts: ReconcilerParts) {}

  /** Whatever happens to its pods, there is nothing to do. */
  isIdle(key: string): boolean {
    const vpa = this.parts.sources.targets.vpas.get(key);
    if (!vpa) return true;
    const leavesPodsAlone = (modeOf(vpa) === 'Off' || modeOf(vpa) === 'Initial') && !hasStartupBoost(vpa);
    return leavesPodsAlone && !this.unsettled.has(key) && !this.parts.ledger.has(key);
  }

  /** It is waiting for a turn, or for the outcome of one. */
  isMidUpdate(key: string): boolean {
    return this.parts.ledger.has(key) || this.wantsTurn(key);
  }

  wantsTurn(key: string): boolean {
    const { evictions, resizes } = this.parts.lanes;
    return evictions.has(key) || resizes.has(key);
  }

  async look(key: string): Promise<void> {
    const { config, planner, ledger, lostMarks, wakeUps, status, metrics } = this.parts;
    const stopTimer = metrics.steps.startTimer({ step: 'FilterPods' });
    const review = planner.review(key);
    if (!review) return this.forget(key);
    wakeUps.restAfterLook(key, stopTimer() * SECOND_MS);
    const { vpa, snapshot, plan, shown, nowMs } = review;
    if (plan.verdicts.some(({ urgency, reason }) => urgency > 0 || reason === 'Boosted'))
      this.unsettled.add(key);
    else this.unsettled.delete(key);
    this.askForTurn(key, review);
    status.want(key, vpa, conditionsOf(shown));
    metrics.notePlan(key, vpa, plan, shown);
    const reorderMs = plan.verdicts.some(({ reason }) => reason === 'WaitingForNode')
      ? nowMs + REORDER_MS
      : Infinity;
    const againMs = Math.min(
      nextChangeMs(shown, nowMs) ?? Infinity,
      ledger.nextDeadlineMs(key, nowMs),
      reorderMs,
      config.settings.dryRun ? Infinity : lostMarks.follow(key, snapshot, plan.verdicts, nowMs),
    );
    wakeUps.expect(key, shown, againMs, nowMs);
    if (config.settings.dryRun) return;
    await this.storeBackOff(key, review);
    await this.orderNodes(review);
  }

  forget(key: string): void {
    const { ledger, lanes, shortlists, contests, wakeUps, usagePatches, status, metrics } = this.parts;
    for (const part of [ledger, shortlists, contests, wakeUps, usagePatches, status, metrics])
      part?.forget(key);
    this.unsettled.delete(key);
    lanes.evictions.end(key);
    lanes.resizes.end(key);
  }

  private askForTurn(key: string, { next, snapshot }: Review): void {
    const { evictions, resizes } = this.parts.lanes;
    const wanted = next && (next.kind === 'resize' ? resizes : evictions);
    for (const lane of [evictions, resizes]) if (lane !== wanted) lane.end(key);
    if (next) wanted?.request(key, turnRequestFor(next, snapshot));
  }

  private async storeBackOff(key: string, { vpa, plan, snapshot }: Review): Promise<void> {
    const { kube, sources, ledger } = this.parts;
    const wanted = formatBackOff(plan.backOff);
    if (wanted !== formatBackOff(backOffOf(vpa))) {
      await annotateVpa(kube, sources.targets.vpas, vpa, {
        [UPDATER_ANNOTATIONS.backOff.key]: wanted ?? null,
      });
    }
    if (snapshot.memory?.failure) ledger.clearFailure(key);
  }

  /** Orders room for no more pods than may move at once. */
  private async orderNodes({ plan: { verdicts } }: Review): Promise<void> {
    const { sources, orders, capacity, config } = this.parts;
    if (!sources.fit.isNodeScalerRunning) return;
    let left = allowedDisruptions(verdicts.length, config.settings.evictionTolerance);
    for (const verdict of verdicts) {
      const { pod } = verdict;
      if (verdict.kind === 'keep' || verdict.kind === 'resize') await orders.withdraw(pod);
      if (
        verdict.kind !== 'wait' ||
        verdict.reason !== 'WaitingForNode' ||
        !verdict.replacement ||
        left-- <= 0
      )
        continue;
      if (await orders.place(pod, verdict.replacement)) await capacity.add(keyOf(pod));
    }
  }
}
