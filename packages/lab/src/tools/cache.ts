import { existsSync } from 'node:fs';
import { mkdir, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { errorCode } from '@snug/runtime';
import { waitUntil } from '../processes/index.ts';
import { isProgram } from './search-path.ts';
import type { Source } from './source.ts';

/** Written last, so that an interrupted install is never taken for a whole one. */
const COMPLETE = '.complete';

/** The programs that Snug has fetched, shared by every checkout and process of one user. */
export class ToolCache {
  readonly root: string;
  /** Holds a link to each resolved program, wherever that is. */
  readonly linkFolder: string;

  constructor(env: NodeJS.ProcessEnv) {
    this.root = resolve(env.SNUG_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'snug'));
    this.linkFolder = join(this.root, 'bin');
  }

  find(name: string, source: Source): string | undefined {
    const path = join(this.folder(source), 'bin', name);
    return existsSync(join(this.folder(source), COMPLETE)) && isProgram(path) ? path : undefined;
  }

  /** Gives `install` a path at which nothing exists yet. */
  async fill(source: Source, install: (folder: string) => Promise<void>): Promise<void> {
    const folder = this.folder(source);
    const empty = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
    await empty();
    try {
      await install(folder);
      await writeFile(join(folder, COMPLETE), '');
    } catch (error) {
      await empty();
      throw error;
    }
  }

  /** Waits for the right to install, which one process has at a time, and gives the means to release it. */
  async lock(onWait: () => void, signal?: AbortSignal): Promise<() => Promise<void>> {
    const { default: lockfile } = await import('proper-lockfile');
    const tools = join(this.root, 'tools');
    await mkdir(tools, { recursive: true });
    let release: (() => Promise<void>) | undefined;
    let attempts = 0;
    const tryToLock = async (): Promise<boolean> => {
      try {
        // A holder that was killed stops refreshing the lock, which then goes stale.
        release = await lockfile.lock(tools, { stale: 30_000, update: 2000, onCompromised: () => {} });
        return true;
      } catch (error) {
        if (errorCode(error) !== 'ELOCKED') throw error;
        if (attempts++ === 0) onWait();
        return false;
      }
    };
    await waitUntil('another process has installed its tools', tryToLock, { timeoutMs: 3_600_000, signal });
    return async () => release?.().catch(() => {});
  }

  async link(name: string, path: string): Promise<void> {
    await mkdir(this.linkFolder, { recursive: true });
    const draft = join(this.root, `.${name}.${process.pid}`);
    await rm(draft, { force: true });
    await symlink(path, draft);
    await rename(draft, join(this.linkFolder, name));
  }

  private folder(source: Source): string {
    return join(this.root, 'tools', source.id);
  }
}
