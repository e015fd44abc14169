import { setMaxListeners } from 'node:events';
import { ownNamespace, type KubeClient } from '@snug/kube';
import type { LinkContext } from '@snug/kube/fit';
import { createLogger, within } from '@snug/runtime';

const LOOK_EVERY_MS = 250;
const PATIENCE_MS = 180_000;

export class ForbiddenError extends Error {}

export interface Watched {
  readonly problem?: string;
  synced(): Promise<void>;
}

/** For a command that reads once. Its watches end with the process. */
export function commandContext(kube: KubeClient, namespace: string | undefined): LinkContext {
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  return {
    kube,
    signal,
    log: createLogger('cli', 'silent'),
    scope: { namespace },
    ownNamespace: ownNamespace(),
  };
}

/** A cache tries again for ever. Someone at a terminal wants the cause instead. */
export async function loaded<View extends Watched>(view: View): Promise<View> {
  const isSynced = view.synced().then(() => true);
  const deadlineMs = performance.now() + PATIENCE_MS;
  while (!(await within(LOOK_EVERY_MS, isSynced))) {
    const [, cause] = /^Cannot watch (.*)/s.exec(view.problem ?? '') ?? [];
    if (cause) throw new (cause.includes(': 403 ') ? ForbiddenError : Error)(`Cannot read ${cause}`);
    if (performance.now() > deadlineMs) throw new Error('The cluster was not read within three minutes');
  }
  return view;
}
