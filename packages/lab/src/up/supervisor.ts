import { join } from 'node:path';
import { ONE_HELPER_THREAD, packageRoot, pause } from '@snug/runtime';
import { Child } from '../processes/index.ts';
import { readableLogLine } from './log-line.ts';
import type { Service } from './services.ts';

const PROBE_INTERVAL_MS = 100;
/** How long a start may take before its obstacle is worth telling. */
const PATIENCE_MS = 10_000;
const RESTART_DELAY_MS = 1000;
// Longer than a role gives itself.
const STOP_GRACE_MS = 25_000;

export function snugProgram(): string {
  return join(packageRoot(), 'dist', 'snug.js');
}

/** Runs each service as a process, and restarts one that ends. One that cannot start is a failure. */
export class Supervisor {
  /** Fires, with the error, when a service cannot start. */
  readonly failed: AbortSignal;
  /** Until this is set, only warnings and errors are shown. */
  showsRoutineLogs = false;
  private readonly failure = new AbortController();
  private readonly stopping = new AbortController();
  private readonly children = new Map<string, Child>();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly say: (line: string) => void,
  ) {
    this.failed = this.failure.signal;
  }

  /** Resolves once every one has been ready. */
  async start(services: Service[]): Promise<void> {
    await Promise.all(
      services.map((service) => new Promise<void>((onReady) => void this.keep(service, onReady))),
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.showsRoutineLogs = false;
    const stop = async (name: string): Promise<unknown> => this.children.get(name)?.stop(STOP_GRACE_MS);
    // The last evicted pod's replacement still needs admission.
    await stop('updater');
    await Promise.all([...this.children.keys()].map(stop));
  }

  private async keep(service: Service, onReady: () => void): Promise<void> {
    const { name, args } = service;
    const { signal } = this.stopping;
    const onLine = (line: string): void => {
      const { text, isRoutine } = readableLogLine(name, line);
      if (this.showsRoutineLogs || !isRoutine) this.say(text);
    };
    while (!signal.aborted) {
      const command = [ONE_HELPER_THREAD, snugProgram(), name, ...args];
      const child = new Child(process.execPath, command, { env: this.env, onLine });
      this.children.set(name, child);
      const wasReady = await this.untilReady(service, child);
      if (wasReady) onReady();
      const exit = await child.exited;
      if (signal.aborted) return;
      if (!wasReady)
        return this.failure.abort(new Error(`snug ${name} could not start: see its lines above`));
      this.say(`snug ${name} ended (${exit.signal ?? `exit code ${exit.code}`}); starting it again`);
      await pause(RESTART_DELAY_MS, signal);
    }
  }

  /** False if it ends first. */
  private async untilReady({ name, url, readyPath }: Service, child: Child): Promise<boolean> {
    const patientUntilMs = Date.now() + PATIENCE_MS;
    const said = new Set<string>();
    while (child.running) {
      const obstacle = await obstacleAt(url + readyPath).catch(() => 'Starting');
      if (obstacle === undefined) return true;
      if (Date.now() > patientUntilMs && !said.has(obstacle)) {
        said.add(obstacle);
        this.say(`Waiting for snug ${name}. ${obstacle}`);
      }
      await pause(Date.now() > patientUntilMs ? 10 * PROBE_INTERVAL_MS : PROBE_INTERVAL_MS);
    }
    return false;
  }
}

async function obstacleAt(url: string): Promise<string | undefined> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
  const text = await response.text();
  return response.ok ? undefined : text.trim().replaceAll('\n', '; ');
}
