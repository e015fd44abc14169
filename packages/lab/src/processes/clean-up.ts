import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

export interface CleanUp {
  /** The script also waits for any process that is given this as its standard output. */
  readonly hold: Socket;
  /** Runs the script now, and resolves once it has ended. */
  run(): Promise<void>;
  cancel(): void;
}

/**
 * Arranges for a shell script to run when this process ends, however it ends: no handler of ours survives
 * `kill -9`, but a shell that reads a pipe from us still sees the pipe close.
 */
export function cleanUpOnExit(script: string, args: string[], env = process.env): CleanUp {
  const shell = spawn('/bin/sh', ['-c', `while read -r _; do :; done\n${script}`, 'snug-clean-up', ...args], {
    // Its own session keeps Ctrl-C from it.
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    cwd: '/',
    env,
  });
  const ended = new Promise<void>((resolve) => shell.once('exit', () => resolve()));
  const hold = shell.stdin as Socket;
  shell.unref();
  hold.unref();
  return {
    hold,
    run() {
      shell.ref();
      hold.destroy();
      return ended;
    },
    cancel: () => void shell.kill('SIGKILL'),
  };
}
