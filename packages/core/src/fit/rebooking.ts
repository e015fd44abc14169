import { keyOf, type Pod } from '../api/index.ts';
import { RESOURCES } from '../units/index.ts';
import { findPlace } from './find-place.ts';
import { FitCheck } from './fit-check.ts';
import type { Host } from './host.ts';
import { nodeRefusal } from './node-rules.ts';
import type { FitSnapshot } from './snapshot.ts';

/** Another node for a booking that its own no longer takes or holds, even once the pods of `goingKeys` have gone. */
export function nodeToRebook(
  snapshot: FitSnapshot,
  replacement: Pod,
  nodeName: string,
  goingKeys: () => readonly string[],
): string | undefined {
  const host = snapshot.hosts.get(nodeName);
  if (host && !isOverbooked(host) && !nodeRefusal(replacement.spec, host.node)) return undefined;
  return snapshot.without(keyOf(replacement), () => {
    for (const key of goingKeys()) snapshot.removePod(key);
    if (host && new FitCheck(snapshot, replacement).admits(host)) return undefined;
    const place = findPlace(snapshot, replacement);
    return place.kind === 'fits' ? place.nodeName : undefined;
  });
}

function isOverbooked({ load, allocatable }: Host): boolean {
  return RESOURCES.some((resource) => load.requested[resource] > allocatable[resource]);
}
