import type { Vpa } from '@snug/core/api';
import { describeChanges, uidOf, type Action } from '@snug/core/updates';
import type { KubeClient } from '@snug/kube';
import type { SharedBudget } from '@snug/kube/fit';
import type { UpdateSources } from '@snug/kube/snapshot';
import type { AdmissionProof } from '../admission-proof.ts';
import { annotateVpa } from '../annotate-vpa.ts';
import type { UpdaterConfig } from '../config.ts';
import type { Ledger } from '../ledger.ts';
import { needsSlot, turnRequestFor, type Planner, type Review } from '../planner.ts';
import type { UpdaterEvents } from '../reporting/events.ts';
import type { UpdaterMetrics } from '../reporting/metrics.ts';
import type { Shortlists } from '../scheduling/shortlists.ts';
import type { Lanes, Turns } from '../scheduling/turns.ts';
import { evict, markResized, resize, surge } from './calls.ts';
import { EarlyProofs } from './early-proofs.ts';
import { setbackOf, wasRefused } from './setbacks.ts';
import { asksTheSame, hasLostReadyPod, sharedBudgetObstacle } from './shared-slot.ts';
import { USAGE_NOTE, usageNoteChange } from './usage-note.ts';

const SHARED_BUDGET_RETRY_MS = 1000;

export interface ActorParts {
  kube: KubeClient;
  config: UpdaterConfig;
  sources: UpdateSources;
  planner: Planner;
  ledger: Ledger;
  lanes: Lanes;
  shortlists: Shortlists;
  proof: AdmissionProof;
  sharedBudget: SharedBudget;
  events: UpdaterEvents;
  metrics: UpdaterMetrics;
}

/** The worker of the actions queue: decides afresh, and changes one pod, or resizes a few of a large workload. */
export class Actor {
  private readonly earlyProofs: EarlyProofs;

  constructor(private readonly parts: ActorParts) {
    this.earlyProofs = new EarlyProofs(parts.proof);
  }

  async act(key: string): Promise<void> {
    const { lanes } = this.parts;
    const done = await this.takeTurn(key).finally(() => {
      lanes.evictions.finish(key);
      lanes.resizes.finish(key);
    });
    if (done?.following)
      this.laneOf(done.following).requestAgain(key, turnRequestFor(done.following, done.snapshot));
  }

  /** Gives the review whose actions were all carried out, if any. */
  private async takeTurn(key: string): Promise<Review | undefined> {
    const review = this.parts.planner.reviewForTurn(key);
    // A job without a turn is stale or forged.
    if (!review?.next || !this.laneOf(review.next).isGranted(key)) return undefined;
    if (this.isPrepared(review, review.next)) return this.follow(key, review, review.next);
    if (!(await this.prepareEviction(key, review, review.next))) return undefined;
    // No `await` between planning and booking: evictions that shared a canary go on together, and must see each other.
    const again = this.planAgain(key, review.next);
    return again?.next && this.follow(key, again, again.next);
  }

  private async follow(key: string, review: Review, next: Action): Promise<Review | undefined> {
    const { vpa, alongside, following } = review;
    const [accepted] = await Promise.all([
      Promise.all([next, ...alongside].map((action) => this.carryOut(key, review, action))),
      following && this.mayProveEarly(review, following)
        ? this.earlyProofs.make(vpa, following.pod)
        : undefined,
    ]);
    return accepted.every(Boolean) ? review : undefined;
  }

  /** A wait for a token, or a new usage note, would void the proof. */
  private mayProveEarly({ snapshot }: Review, action: Action): boolean {
    const isPaced = this.parts.config.rate.perSecond > 0;
    return action.kind !== 'resize' && !isPaced && usageNoteChange(action, snapshot) === undefined;
  }

  private isPrepared({ vpa, snapshot }: Review, action: Action): boolean {
    if (action.kind === 'resize') return true;
    return this.earlyProofs.take(vpa, action.pod) && usageNoteChange(action, snapshot) === undefined;
  }

  private laneOf({ kind }: Action): Turns {
    return kind === 'resize' ? this.parts.lanes.resizes : this.parts.lanes.evictions;
  }

  /** Notes the pod's usage and proves admission. Both take time, so the plan may be stale afterwards. */
  private async prepareEviction(key: string, { vpa, snapshot }: Review, action: Action): Promise<boolean> {
    const { kube, sources, proof, metrics } = this.parts;
    const note = usageNoteChange(action, snapshot);
    try {
      if (note !== undefined) await annotateVpa(kube, sources.targets.vpas, vpa, { [USAGE_NOTE]: note });
    } catch (error) {
      this.fail(key, vpa, action, error);
      return false;
    }
    const stopTimer = metrics.steps.startTimer({ step: 'AdmissionInit' });
    const noted = sources.targets.vpas.get(key) ?? vpa;
    const isProved = await proof.prove({ vpa: noted, podLabels: action.pod.metadata.labels });
    stopTimer();
    return isProved;
  }

  /** A fresh plan, if it still calls for the eviction that was prepared. */
  private planAgain(key: string, action: Action): Review | undefined {
    const again = this.parts.planner.reviewForTurn(key);
    const isSame = again?.next?.kind === action.kind && uidOf(again.next.pod) === uidOf(action.pod);
    return isSame && usageNoteChange(action, again.snapshot) === undefined ? again : undefined;
  }

  /** True if the API server accepted it. */
  private async carryOut(key: string, { vpa, snapshot }: Review, action: Action): Promise<boolean> {
    const { config, sources, ledger, lanes, shortlists, sharedBudget, events, metrics } = this.parts;
    const pendingBefore = ledger.pendingReplacements;
    const isCrowded = needsSlot(action, snapshot) && pendingBefore >= config.maxPendingReplacements;
    if (sources.problem || isCrowded) return false;
    const atMs = Date.now();
    ledger.begin(key, action, snapshot, atMs);
    lanes.evictions.freeSlotOf(key);
    const needsShare = sharedBudget.isShared && ledger.pendingReplacements > pendingBefore;
    if (needsShare && !(await this.takeSharedSlot(key, snapshot, action))) return false;
    const stopTimer = metrics.steps.startTimer({ step: 'EvictPods' });
    try {
      await this.call(vpa, action, snapshot.target, atMs);
      ledger.succeed(key, action.pod);
      shortlists.strike(key, action.pod);
      events.acted(vpa, action);
      metrics.noteCall(key, vpa, action, 'accepted');
      return true;
    } catch (error) {
      this.fail(key, vpa, action, error);
      return false;
    } finally {
      stopTimer();
    }
  }

  /** With `snug nodes`, this takes calls of its own, and meanwhile the VPA may be paused, or a sibling fail. */
  private async takeSharedSlot(
    key: string,
    { vpa, pods }: Review['snapshot'],
    action: Action,
  ): Promise<boolean> {
    const { sources, ledger, sharedBudget } = this.parts;
    const obstacle = await sharedBudgetObstacle(sharedBudget);
    const isStale =
      sources.problem !== undefined ||
      !asksTheSame(sources.targets.vpas.get(key), vpa) ||
      hasLostReadyPod(pods, sources.targets.pods);
    if (isStale) ledger.cancel(key, action.pod);
    else if (obstacle) {
      const setback = { ...obstacle, change: describeChanges(action.changes) };
      ledger.fail(key, action.pod, true, () => ({
        ...setback,
        untilMs: Date.now() + SHARED_BUDGET_RETRY_MS,
      }));
    }
    return !isStale && !obstacle;
  }

  private async call(
    vpa: Vpa,
    action: Action,
    target: Review['snapshot']['target'],
    atMs: number,
  ): Promise<void> {
    const { kube, events } = this.parts;
    if (action.kind === 'resize') {
      const resized = await resize(kube, action);
      await markResized(kube, vpa, action, atMs, resized).catch((error: unknown) => {
        // At the end of a boost, the annotations may be all that is left to change.
        if (action.reason === 'BoostEnded' && action.changes.length === 0) throw error;
        // The resize has happened, so this failure must not count as its refusal.
        events.failed(vpa, action, error);
      });
    } else if (action.kind === 'evict') await evict(kube, action);
    else if (target) await surge(kube, target, atMs);
  }

  private fail(key: string, vpa: Vpa, action: Action, error: unknown): void {
    const { ledger, events, metrics } = this.parts;
    const isRefusal = wasRefused(error);
    const nowMs = Date.now();
    const siblings = ledger.failedCallsOf(key, nowMs);
    ledger.fail(key, action.pod, isRefusal, (attempts) =>
      setbackOf(action, error, attempts, nowMs, siblings),
    );
    events.failed(vpa, action, error);
    metrics.noteCall(key, vpa, action, isRefusal ? 'refused' : 'failed');
  }
}
