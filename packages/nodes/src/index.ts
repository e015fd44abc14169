import { isUnschedulable } from '@snug/core/node-groups';
import { SECOND_MS } from '@snug/core/units';
import { pause } from '@snug/runtime';
import { ClusterView } from './cluster-view.ts';
import type { NodesConfig, NodesContext } from './context.ts';
import { Scaler } from './scaler.ts';

export type { NodesConfig } from './context.ts';
export { prepareProvider } from './providers/open-provider.ts';

const TICK_MS = 250;
/** A burst of new pods is left to finish, so that its group grows in one step. */
const QUIET_MS = SECOND_MS;
const DRAIN_INTERVAL_MS = SECOND_MS;

/** Scales node groups until it is stopped. It needs Redis only to hear of the updater's orders at once. */
export async function startNodes(
  context: NodesContext,
  config: NodesConfig,
): Promise<{ stop(): Promise<void> }> {
  const { bus, health, log } = context;
  const view = new ClusterView(context, config.settings);
  health.addReadinessCheck(() => view.problem);
  await view.synced();
  const scaler = new Scaler(context, view, config);
  health.addReadinessCheck(() => scaler.problem);

  const dueMs = { scan: 0, wake: Infinity, drain: 0 };
  const wake = (): void => void (dueMs.wake = Date.now() + QUIET_MS);
  view.feed.pods.onChange((after, before) => {
    if (after && isUnschedulable(after) && !(before && isUnschedulable(before))) wake();
  });
  view.feed.nodes.onChange((after, before) => {
    if (scaler.hasOrders && after && !before) wake();
  });
  // The job is only a call to look: the orders themselves are read from the API server.
  if (!config.dryRun) bus.work('capacity', 1, wake);

  const tick = async (): Promise<void> => {
    // Doubt means wait: nothing is decided or evicted from a stale cache.
    if (view.problem) return;
    if (Date.now() >= Math.min(dueMs.scan, dueMs.wake)) {
      Object.assign(dueMs, { scan: Date.now() + config.scanIntervalMs, wake: Infinity });
      await scaler.scan();
    }
    if (Date.now() >= dueMs.drain) {
      dueMs.drain = Date.now() + Math.min(DRAIN_INTERVAL_MS, config.scanIntervalMs);
      await scaler.advanceRemovals();
    }
  };

  const stopping = new AbortController();
  const loop = async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      await tick().catch((err: unknown) => log.warn({ err }, 'Could not finish a scan; trying again'));
      await pause(Math.min(TICK_MS, config.scanIntervalMs), stopping.signal);
    }
  };
  const running = loop();
  return {
    async stop() {
      stopping.abort();
      await running;
      await scaler.stop();
    },
  };
}
