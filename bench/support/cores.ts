import { execFileSync } from 'node:child_process';

function taskset(...args: (string | number)[]): string {
  return execFileSync('taskset', ['--pid', '--cpu-list', ...args.map(String)], { encoding: 'utf8' });
}

/** Keeps these processes to one core, as if they had a small machine of their own. Returns what frees them. */
export function confineToOneCore(pids: number[]): () => void {
  const allowed = taskset(process.pid).trim().split(' ').at(-1) ?? '';
  const move = (cores: string | number): void => {
    for (const pid of pids) taskset('--all-tasks', cores, pid);
  };
  move(Number.parseInt(allowed, 10));
  return () => move(allowed);
}
