import { dirname } from 'node:path';
import { ToolCache } from './cache.ts';
import { toolNamed } from './catalogue.ts';
import type { Tool, ToolName } from './catalogue.ts';
import { behindLinks, isAtLeast, onPath, versionOf } from './search-path.ts';
import type { Source } from './source.ts';

const HEARTBEAT_MS = 20_000;

export interface ResolvedTool {
  path: string;
  version: string;
}

export interface ResolveOptions {
  env?: NodeJS.ProcessEnv;
  /** Hears what is being fetched; by default that goes to standard error. */
  progress?: (line: string) => void;
  signal?: AbortSignal;
}

export class ToolUnavailableError extends Error {}

export async function resolveTools<Name extends ToolName>(
  names: readonly Name[],
  options?: ResolveOptions,
): Promise<Record<Name, ResolvedTool>> {
  const resolved = {} as Record<Name, ResolvedTool>;
  for (const name of names) resolved[name] = await resolveTool(toolNamed(name), options);
  return resolved;
}

/** From PATH if its version will do, else from the cache, else from the first of its sources that works. */
export async function resolveTool(tool: Tool, options: ResolveOptions = {}): Promise<ResolvedTool> {
  const { env = process.env, progress = console.error, signal } = options;
  const cache = new ToolCache(env);
  const present = (await fromPath(tool, env, cache)) ?? fromCache(tool, cache);
  if (present) return present;

  const release = await cache.lock(
    () => progress('Waiting for another process that is fetching tools'),
    signal,
  );
  try {
    return fromCache(tool, cache) ?? (await fromSources(tool, cache, { env, progress, signal }));
  } finally {
    await release();
  }
}

/** Links the programs into one folder, and gives that folder. */
export async function linkTools(tools: Record<string, ResolvedTool>, env = process.env): Promise<string> {
  const cache = new ToolCache(env);
  await Promise.all(Object.entries(tools).map(([name, { path }]) => cache.link(name, path)));
  return cache.linkFolder;
}

async function fromPath(
  tool: Tool,
  env: NodeJS.ProcessEnv,
  cache: ToolCache,
): Promise<ResolvedTool | undefined> {
  // Our own links are on users' PATH. One may not lead to itself, nor to a lab's, which goes with the lab.
  const found = onPath(tool.name, env).filter((path) => dirname(path) !== cache.linkFolder);
  for (const path of found.map(behindLinks)) {
    const version = await versionOf(path, tool.versionArgs, env);
    if (version && isAtLeast(version, tool.oldest)) return { path, version };
  }
  return undefined;
}

function fromCache({ name, sources }: Tool, cache: ToolCache): ResolvedTool | undefined {
  for (const source of sources) {
    const path = cache.find(name, source);
    if (path) return { path, version: source.version };
  }
  return undefined;
}

async function fromSources(
  tool: Tool,
  cache: ToolCache,
  { env, progress, signal }: ResolveOptions & Required<Pick<ResolveOptions, 'env' | 'progress'>>,
): Promise<ResolvedTool> {
  const install = async (source: Source): Promise<string | undefined> => {
    progress(`Getting ${tool.name} ${source.version} ${source.how}`);
    let waitedMs = 0;
    const beat = (): void =>
      progress(`  ${tool.name}: still at work after ${(waitedMs += HEARTBEAT_MS) / 1000} s`);
    const heartbeat = setInterval(beat, HEARTBEAT_MS);
    try {
      await cache.fill(source, (folder) => source.install({ folder, env, progress, signal }));
      return undefined;
    } catch (error) {
      signal?.throwIfAborted();
      progress(`  ${tool.name}: that did not work`);
      return (error as Error).message;
    } finally {
      clearInterval(heartbeat);
    }
  };

  const failures = [`on PATH: no ${tool.name} of version ${tool.oldest} or later`];
  for (const source of tool.sources) {
    const failure = source.obstacle(env) ?? (await install(source));
    const installed = fromCache(tool, cache);
    if (installed) return installed;
    failures.push(`${source.how}: ${failure ?? 'the package does not hold it'}`);
  }
  throw new ToolUnavailableError(
    [`Cannot get ${tool.name}.`, ...failures.map((line) => `  ${line}`), tool.cure].join('\n'),
  );
}
