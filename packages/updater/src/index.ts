import { hasStartupBoost, keyOf, modeOf, type Vpa } from '@snug/core/api';
import { readableDuration } from '@snug/core/units';
import { publishUpdateSettings, UpdateSources } from '@snug/kube/snapshot';
import { persist, repeat } from '@snug/runtime';
import { assemble, type Updater } from './assemble.ts';
import type { UpdaterConfig, UpdaterContext } from './config.ts';
import { sweep } from './sweep.ts';

export type * from './config.ts';

const DRIFT_CONCURRENCY = 16;
const ACTION_CONCURRENCY = 16;
const MISSED_SWEEPS_ALLOWED = 5;
const LEAST_SILENCE_ALLOWED_MS = 30_000;

export async function startUpdater(
  context: UpdaterContext,
  config: UpdaterConfig,
): Promise<{ stop(): Promise<void> }> {
  const { kube, bus, log, health, signal, ownNamespace } = context;
  const sources = new UpdateSources(context, config.settings.gates);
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
  const sweepAll = (): Promise<void> => sweep([...sources.targets.vpas.keys()], look, log);
  for (const vpa of sources.targets.vpas.values()) {
    if (!isIdle(vpa)) ledger.adopt(keyOf(vpa), sources.snapshotOf(vpa).pods, Date.now());
  }
  followChanges(sources, updater);

  bus.work('drift', DRIFT_CONCURRENCY, look);
  bus.work('actions', ACTION_CONCURRENCY, (key) => actor.act(key).finally(() => wakeUps.wake(key)));
  bus.work('receipts', DRIFT_CONCURRENCY, (key) => ledger.noteReceipt(key));
  // Without Redis nothing is done, but each VPA still says so.
  wakeUps.onUnsent = (key) => void sweep([key], look, log);
  bus.onLost(() => void sweepAll());
  bus.onRecovered(() => {
    wakeUps.forgetTimers();
    void sweepAll();
  });

  repeat(config.sweepIntervalMs, { action: 'sweep the VPAs', log, signal }, async () => {
    const stopTimer = metrics.steps.startTimer({ step: 'total' });
    await sweepAll();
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

function followChanges(sources: UpdateSources, { reconciler, ledger, wakeUps }: Updater): void {
  const { targets } = sources;
  targets.vpas.onChange((after, before) => !after && before && reconciler.forget(keyOf(before)));
  targets.onTouched((key, cause) => {
    const vpa = targets.vpas.get(key);
    if (vpa && (cause === 'vpa' || !isIdle(vpa) || ledger.has(key))) wakeUps.wake(key);
  });
  sources.fit.onRoom(() => wakeUps.announce('room'));
  sources.budgets.onChange(() => wakeUps.announce('budget'));
  sources.sizing.onChange((namespace) => {
    wakeUps.wakeGroup(`in ${namespace}`, () =>
      targets
        .vpasIn(namespace)
        .filter((vpa) => !isIdle(vpa))
        .map(keyOf),
    );
  });
}

/** Whatever happens to its pods, there is nothing to do. */
function isIdle(vpa: Vpa): boolean {
  return (modeOf(vpa) === 'Off' || modeOf(vpa) === 'Initial') && !hasStartupBoost(vpa);
}
