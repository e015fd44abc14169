import type { Logger } from '@snug/runtime';
import type { KubeClient, PagePace } from '../transport/client.ts';

/** The namespaces that a process works in. */
export interface Scope {
  /** The only one; absent means all. */
  namespace?: string;
  ignoredNamespaces?: readonly string[];
}

export function isInScope({ namespace: only, ignoredNamespaces }: Scope, namespace: string): boolean {
  return only ? namespace === only : !ignoredNamespaces?.includes(namespace);
}

/** What everything that watches the cluster needs. Watches end when the signal fires. */
export interface WatchContext {
  kube: KubeClient;
  log: Logger;
  signal: AbortSignal;
  scope?: Scope;
  /** Reads lists and events, in place of `JSON.parse`. */
  parse?: (json: string) => unknown;
  /** For the first 90 s of every list after a cache's first. Parsing a page holds up all other work. */
  relistPageSize?: number | (() => number | undefined);
  /** Decides when each page of such a list is fetched. */
  paceRelist?: PagePace;
  /** How long a busy watch may let events gather. Handling them together takes less CPU. */
  gatherEventsMs?: number;
}

/** Where Snug keeps its own objects. */
export function ownNamespace(): string {
  return process.env.NAMESPACE || 'kube-system';
}
