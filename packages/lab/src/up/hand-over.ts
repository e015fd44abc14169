import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { standaloneKubeconfig } from './standalone-kubeconfig.ts';
import type { HostView } from './standalone-kubeconfig.ts';
import { prepareTarget, waitFor } from './target.ts';
import type { UpContext } from './target.ts';

export interface HandOverOptions extends HostView {
  timeScale?: number;
  /** Gets the files `kubeconfig` and `time-scale`, which belong to the folder's owner. */
  folder: string;
}

/**
 * Does what `up` does before it starts the processes, for processes in other containers. They get a kubeconfig
 * that holds one context and names no file, so they need neither root nor a sight of the host's files.
 */
export async function handOver(options: HandOverOptions, context: UpContext): Promise<void> {
  const { cluster, folder, timeScale } = options;
  const standalone = await waitFor('a kubeconfig', context, () => standaloneKubeconfig(options));
  becomeOwnerOf(folder);
  const kubeconfig = join(folder, 'kubeconfig');
  // Processes that are still running from an earlier start must not see a cluster that will be refused.
  const candidate = `${kubeconfig}.new`;
  writeFileSync(candidate, JSON.stringify(standalone), { mode: 0o600 });
  try {
    const target = await prepareTarget(
      { kubeconfig: candidate },
      { isNamed: Boolean(cluster.context), timeScale },
      context,
    );
    writeFileSync(join(folder, 'time-scale'), String(target.timeScale));
    renameSync(candidate, kubeconfig);
  } finally {
    rmSync(candidate, { force: true });
  }
}

/** Root was needed only to read files that are another user's alone. */
function becomeOwnerOf(folder: string): void {
  const { uid, gid } = statSync(folder);
  if (process.getuid?.() !== 0 || uid === 0) return;
  process.setgroups?.([]);
  process.setgid?.(gid);
  process.setuid?.(uid);
}
