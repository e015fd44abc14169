import { evictsPods, keyOf } from '@snug/core/api';
import { readableDuration } from '@snug/core/units';
import { publishUpdateSettings, UpdateSources } from '@snug/kube/snapshot';
import { compileWithoutInlining, persist, repeat } from '@snug/runtime';
import { assemble } from './assemble.ts';
import type { UpdaterConfig, UpdaterContext } from './config.ts';
import { followChanges } from './scheduling/follow-changes.ts';
import { sweep } from './sweep.ts';

export type * from './config.ts';

const DRIFT_CONCURRENCY = 16;
const ACTION_CONCURRENCY = 16;
const SWEEPS_PER_FULL_SWEEP = 10;
const MISSED_SWEEPS_ALLOWED = 5;
const LEAST_SILENCE_ALLOWED_MS = 30_000;

export async function startUpdater(
  context: UpdaterContext,
  config: UpdaterConfig,
): Promise<{ stop(): Promise<void> }> {
  const { kube, bus, log, health, signal, ownNamespace } = context;
  compileWithoutInlining();
  const sources = new UpdateSources(context, config.settings.gates, config.admissionLease);
  health.addReadinessCheck(() => sources.problem ?? bus.problem);
  persist({ action: "publish the updater's settings", log, signal }, () =>
    publishUpdateSettings(kube, ownNamespace, config.settings),
  ).catch(() => {}); // It rejects only at shutdown.
  await sources.synced();

  // No turn is given until every VPA has been looked at, so that the most starved go first.
  let sweptAtMs: number | undefined;
  const updater = assemble(context, config, sources, () => sweptAtMs === undefined);
  const { reconciler, actor, ledger, wakeUps, metrics } = updater;
  const look = (key: string): Promise<void> => reconciler.look(key);
  const allKeys = (): string[] => [...sources.targets.vpas.keys()];
  const activeKeys = (): string[] => allKeys().filter((key) => !reconciler.isIdle(key));
  for (const vpa of sources.targets.vpas.values()) {
    if (!evictsPods(vpa)) continue;
    const snapshot = sources.snapshotOf(vpa);
    ledger.adopt(keyOf(vpa), snapshot.pods, Date.now());
    ledger.adoptEvictions(keyOf(vpa), snapshot, Date.now());
  }
  followChanges(sources, reconciler, wakeUps);

  bus.work('drift', DRIFT_CONCURRENCY, look);
  bus.work('actions', ACTION_CONCURRENCY, (key) => actor.act(key).finally(() => wakeUps.glance(key)));
  bus.work('receipts', DRIFT_CONCURRENCY, (key) => ledger.noteReceipt(key));
  // Without Redis nothing is done, but each VPA still says so.
  bus.onLost(() => void sweep(activeKeys(), look, log));
  bus.onRecovered(() => {
    wakeUps.forgetTimers();
    void sweep(activeKeys(), look, log);
  });

  let sweeps = 0;
  repeat(config.sweepIntervalMs, { action: 'sweep the VPAs', log, signal }, async () => {
    const stopTimer = metrics.steps.startTimer({ step: 'total' });
    await sweep(sweeps++ % SWEEPS_PER_FULL_SWEEP === 0 ? allKeys() : activeKeys(), look, log);
    stopTimer();
    sweptAtMs = performance.now();
  });
  health.addLivenessCheck(() => {
    const silenceMs = performance.now() - (sweptAtMs ?? Infinity);
    const allowedMs = Math.max(MISSED_SWEEPS_ALLOWED * config.sweepIntervalMs, LEAST_SILENCE_ALLOWED_MS);
    return silenceMs > allowedMs ? `No sweep has ended for ${readableDuration(silenceMs)}` : undefined;
  });
  return { stop: () => updater.events.flush() };
}
