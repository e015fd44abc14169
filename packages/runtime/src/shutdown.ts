import { setMaxListeners } from 'node:events';

/** Fires on SIGTERM, SIGINT or SIGHUP. Repeats are ignored: npm passes a Ctrl-C on as a second one. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) {
    process.on(name, () => controller.abort(new Error(`Stopped by ${name}`)));
  }
  return controller.signal;
}
