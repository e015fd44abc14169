import { accessSync, constants, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { run } from '../processes/index.ts';

/** Every program of that name on PATH, in its order. */
export function onPath(name: string, env: NodeJS.ProcessEnv): string[] {
  const folders = new Set((env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder)));
  return [...folders].map((folder) => join(folder, name)).filter(isProgram);
}

/** Follows links for as long as they keep the name, since a shim or a multi-call program goes by that. */
export function behindLinks(path: string): string {
  if (!lstatSync(path).isSymbolicLink()) return path;
  const target = resolve(realpathSync(dirname(path)), readlinkSync(path));
  return basename(target) === basename(path) && isProgram(target) ? behindLinks(target) : path;
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The first three-part number that the program prints; undefined if it does not run. */
export async function versionOf(
  path: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  // Some builds of kubectl ask the current cluster which version they should be.
  const options = { env: { ...env, KUBECONFIG: '/dev/null' }, timeout: 30_000 };
  const output = await run(path, args, options).catch(() => '');
  return /\d+\.\d+\.\d+/.exec(output)?.[0];
}

export function isAtLeast(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}
