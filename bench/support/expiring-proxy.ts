import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestCluster } from '../../test/support/index.ts';

export interface ExpiringProxy {
  kubeconfig: string;
  /** Ends every open watch with 410 Gone, so that each cache lists again. */
  expireWatches(): Promise<unknown>;
  /** While `work` runs, lists come from a copy that is taken now, and not from the API server. */
  withRecordedLists(work: () => Promise<void>): Promise<void>;
  /** Since the latest expiry: the pages listed, those of them that came from the copy, and the time until the last of them. */
  relisting(): Promise<{ pages: number; copiedPages: number; tookMs: number }>;
}

/** Stands before the API server until the signal fires. It has its own process, so that its work delays no sender. */
export async function startExpiringProxy({ kwok }: TestCluster, signal: AbortSignal): Promise<ExpiringProxy> {
  const child = fork(join(import.meta.dirname, 'expiring-proxy-process.ts'), [kwok.server, kwok.pkiFolder]);
  signal.addEventListener('abort', () => child.kill());
  const [port] = await once(child, 'message');
  const ask = async (question: string) => {
    child.send(question);
    return (await once(child, 'message'))[0];
  };

  const kubeconfig = join(kwok.folder, 'proxy.kubeconfig');
  writeFileSync(
    kubeconfig,
    readFileSync(kwok.kubeconfig, 'utf8').replaceAll(kwok.server, `https://127.0.0.1:${port}`),
  );
  return {
    kubeconfig,
    expireWatches: () => ask('expire'),
    async withRecordedLists(work) {
      await ask('record');
      await work();
      await ask('forget');
    },
    relisting: () => ask('report'),
  };
}
