import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { resolveTools } from '@snug/lab/tools';
import type { ToolName } from '@snug/lab/tools';

/** Long enough for a `before` hook that has to build the tools first. */
export const FETCH_TOOLS_TIMEOUT_MS = 30 * 60_000;

export function repositoryPath(...parts: string[]): string {
  return join(fileURLToPath(new URL('../..', import.meta.url)), ...parts);
}

export const SNUG = repositoryPath('dist', 'snug.js');

/** The path of a program such as `helm` or `prometheus`, which is fetched if need be. */
export async function tool(name: ToolName): Promise<string> {
  return (await resolveTools([name]))[name].path;
}

/** Keeps a test away from the developer's own cluster and Redis. */
export function isolatedEnv(env: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const unset = { REDIS_URL: undefined, NAMESPACE: undefined, KUBERNETES_SERVICE_HOST: undefined };
  return { ...process.env, ...unset, KUBECONFIG: repositoryPath('no-such-kubeconfig'), ...env };
}

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a command of the built `snug` to its end. A failure is no error: look at `code`. */
export function snug(args: string[], env?: NodeJS.ProcessEnv): Promise<Finished> {
  return new Promise((resolve) => {
    const options = { env: isolatedEnv(env), maxBuffer: 2 ** 28, timeout: 150_000 };
    const child = execFile(process.execPath, [SNUG, ...args], options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}
