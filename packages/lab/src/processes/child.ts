import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { cleanUpOnExit } from './clean-up.ts';

export interface ChildOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Hears each line of both output streams. */
  onLine?: (line: string) => void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** A long-running program that cannot outlive this process. */
export class Child {
  readonly exited: Promise<Exit>;
  private readonly process: ChildProcess;

  constructor(program: string, args: string[], { env, cwd, onLine = () => {} }: ChildOptions = {}) {
    // Detached, so that Ctrl-C reaches only us and we choose the order in which things stop.
    const child = spawn(program, args, { env, cwd, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const cleanUp = child.pid ? cleanUpOnExit('kill -s KILL -- "-$1"', [String(child.pid)]) : undefined;
    for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', onLine);
    child.on('error', (error) => onLine(error.message));
    child.once('exit', () => cleanUp?.cancel());
    this.exited = new Promise((resolve) => child.once('close', (code, signal) => resolve({ code, signal })));
    this.process = child;
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  get running(): boolean {
    return this.process.exitCode === null && this.process.signalCode === null;
  }

  signal(signal: NodeJS.Signals): void {
    this.process.kill(signal);
  }

  /** Asks it to stop, and kills it once the grace is over. */
  async stop(graceMs = 15_000): Promise<Exit> {
    const deadline = setTimeout(() => this.signal('SIGKILL'), graceMs);
    this.signal('SIGTERM');
    // A frozen process hears nothing until it is thawed.
    this.signal('SIGCONT');
    return this.exited.finally(() => clearTimeout(deadline));
  }

  kill(): Promise<Exit> {
    this.signal('SIGKILL');
    return this.exited;
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
