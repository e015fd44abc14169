import { controllerOf, type Pod } from '../api/index.ts';

export function groupKeyOf(pod: Pod): string {
  return controllerOf(pod)?.uid ?? '';
}

/** The pods of each direct controller, by `groupKeyOf`. */
export function bySiblings(pods: readonly Pod[]): Map<string, Pod[]> {
  const siblings = new Map<string, Pod[]>();
  for (const pod of pods) {
    if (!siblings.get(groupKeyOf(pod))?.push(pod)) siblings.set(groupKeyOf(pod), [pod]);
  }
  return siblings;
}
