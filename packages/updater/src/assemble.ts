import { conditionsOf } from '@snug/core/updates';
import { NodeOrders, SharedBudget } from '@snug/kube/fit';
import type { UpdateSources } from '@snug/kube/snapshot';
import { Actor } from './actions/actor.ts';
import { LostMarks } from './actions/lost-marks.ts';
import { admissionCheck } from './admission-check.ts';
import { AdmissionProof } from './admission-proof.ts';
import type { UpdaterConfig, UpdaterContext } from './config.ts';
import { Contests } from './contests.ts';
import { Freshness } from './freshness.ts';
import { Ledger } from './ledger.ts';
import { Planner } from './planner.ts';
import { Reconciler } from './reconciler.ts';
import { UpdaterEvents } from './reporting/events.ts';
import { UpdaterMetrics } from './reporting/metrics.ts';
import { StatusWriter } from './reporting/status-writer.ts';
import { Shortlists } from './scheduling/shortlists.ts';
import { Turns } from './scheduling/turns.ts';
import { UsagePatches } from './scheduling/usage-patches.ts';
import { WakeUps } from './scheduling/wake-ups.ts';
import { sweep } from './sweep.ts';

export interface Updater {
  reconciler: Reconciler;
  actor: Actor;
  ledger: Ledger;
  wakeUps: WakeUps;
  events: UpdaterEvents;
  metrics: UpdaterMetrics;
}

export function assemble(
  context: UpdaterContext,
  config: UpdaterConfig,
  sources: UpdateSources,
  isStarting: () => boolean,
): Updater {
  const { kube, bus, registry, log, signal } = context;
  const { settings, rate, sweepIntervalMs, maxPendingReplacements } = config;
  const ledger = new Ledger(sources.fit.snapshot, settings, () => wakeUps.announce('room'));
  const pendingReplacements = (): number => ledger.pendingReplacements;
  const events = new UpdaterEvents(context);
  const metrics = new UpdaterMetrics(registry, { settings, sweepIntervalMs, pendingReplacements });
  const wakeUps: WakeUps = new WakeUps({
    drift: bus.queue('drift'),
    horizonMs: 2 * sweepIntervalMs,
    needsJob: (key) => !reconciler.isIdle(key) && !reconciler.isMidUpdate(key),
    goesOnByItself: (key) => reconciler.wantsTurn(key),
    lookAt: (keys) => void sweep(keys, (key) => reconciler.look(key), log),
    pendingReplacements,
  });
  const usagePatches = new UsagePatches(sources.targets);
  const lostMarks = new LostMarks({ kube, log, sources, wake: (key) => wakeUps.wake(key) });

  const freshness = new Freshness(sources, sweepIntervalMs);
  const isOpen = (): boolean => freshness.isFresh && !isStarting();
  const lane = { queue: bus.queue('actions'), rate, isOpen, signal };
  const lanes = {
    evictions: new Turns({ ...lane, freeSlots: () => maxPendingReplacements - pendingReplacements() }),
    resizes: new Turns({ ...lane, freeSlots: () => Infinity }),
  };
  const proof: AdmissionProof = new AdmissionProof({
    check: admissionCheck(kube, config, sources.fit.snapshot.index.namespaceLabels),
    subjectOf: (key) => planner.subjectOf(key),
    isAwaited: (key) => wakeUps.waitersFor('admission').has(key),
    onRecovered: () => wakeUps.announce('admission'),
    signal,
  });
  const sharedBudget = new SharedBudget(context, {
    holder: 'updater',
    limit: Number.isFinite(maxPendingReplacements) ? maxPendingReplacements : 0,
    inUse: pendingReplacements,
    isShared: () => sources.fit.isNodeScalerRunning && !settings.dryRun,
  });

  const shortlists = new Shortlists();
  const contests = settings.requireRoom
    ? new Contests({ fit: sources.fit.snapshot, ledger, turns: lanes.evictions })
    : undefined;
  const shared = {
    kube,
    config,
    sources,
    ledger,
    lostMarks,
    lanes,
    shortlists,
    contests,
    proof,
    usagePatches,
    events,
    metrics,
  };
  const planner: Planner = new Planner({
    ...shared,
    evictionTurns: lanes.evictions,
    queueProblem: () => bus.problem,
    watchProblem: () => freshness.lastingProblem,
  });
  const status = new StatusWriter(context, {
    vpas: sources.targets.vpas,
    events,
    conditionsFor(key) {
      const review = planner.review(key);
      return review && conditionsOf(review.shown);
    },
  });
  const orders = new NodeOrders(context);
  const reconciler: Reconciler = new Reconciler({
    ...shared,
    planner,
    wakeUps,
    status,
    orders,
    capacity: bus.queue('capacity'),
  });
  return {
    reconciler,
    actor: new Actor({ ...shared, planner, sharedBudget }),
    ledger,
    wakeUps,
    events,
    metrics,
  };
}
