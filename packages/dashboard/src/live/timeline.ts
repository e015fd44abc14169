import { namespaceOf, parseTime, type KubeObject } from '@snug/core/api';
import { API, Cache, type WatchContext } from '@snug/kube';
import type { TimelineEntry } from '../views.ts';

interface RawEvent extends KubeObject {
  involvedObject?: { name?: string };
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string;
}

const MOST_ENTRIES = 20;

/** Follows the events on VPAs, and gives one VPA's latest, the newest first. */
export function watchTimelines(context: WatchContext): (vpaKey: string) => TimelineEntry[] {
  const events = new Cache(context, {
    resource: API.events,
    query: { fieldSelector: `involvedObject.kind=${API.vpas.kind}` },
    optional: true,
    slim: (raw: RawEvent) => {
      const { name, namespace, uid, resourceVersion, creationTimestamp } = raw.metadata;
      const entry: TimelineEntry = {
        id: name,
        timeMs: parseTime(raw.lastTimestamp ?? creationTimestamp) ?? 0,
        reason: raw.reason ?? '',
        message: raw.message ?? '',
        count: raw.count ?? 1,
        isWarning: raw.type === 'Warning',
      };
      const vpaKey = `${namespaceOf(raw)}/${raw.involvedObject?.name}`;
      return { metadata: { name, namespace, uid, resourceVersion }, vpaKey, entry };
    },
  });
  const eventsOf = events.index(({ vpaKey }) => vpaKey);
  // Times have whole seconds, and the version orders the events within one.
  const version = ({ metadata }: KubeObject): number => Number(metadata.resourceVersion);
  return (vpaKey) =>
    eventsOf(vpaKey)
      .sort((a, b) => b.entry.timeMs - a.entry.timeMs || version(b) - version(a))
      .slice(0, MOST_ENTRIES)
      .map(({ entry }) => entry);
}
