import { UPDATER_ANNOTATIONS } from '@snug/core/annotations';
import { containerStatus, currentResources, oomTerminations, parseTime, resourcesIn } from '@snug/core/api';
import type { Container, Pod } from '@snug/core/api';
import type { OomKill } from '@snug/core/estimation';
import { amountOf, SECOND_MS } from '@snug/core/units';
import type { Growth } from './growths.ts';

/** The updater's mark on a pod that it has resized. */
export const RESIZED_ANNOTATION = UPDATER_ANNOTATIONS.inPlaceUpdated.key;

/** The memory request that a restored history last knew of, and when that history ends. */
export interface KnownSize {
  requestBytes: number | undefined;
  atMs: number | undefined;
}

/**
 * The container's OOM kills that `before` did not show yet. It compares states and not transitions, so it
 * also finds a kill that went straight to a back-off, or that happened while nobody was watching.
 */
export function newKills(
  pod: Pod,
  before: Pod | undefined,
  container: Container,
  nowMs: number,
  growths?: readonly Growth[],
  known?: KnownSize,
): OomKill[] {
  const seen = before ? oomTerminations(before, container.name) : [];
  const kills: OomKill[] = [];
  for (const termination of oomTerminations(pod, container.name)) {
    const { startedAt, finishedAt } = termination;
    if (seen.some((other) => other.finishedAt === finishedAt && other.startedAt === startedAt)) continue;
    seen.push(termination);

    const hasRestarted = termination !== containerStatus(pod, container.name)?.state?.terminated;
    const run = containerStatus((hasRestarted && before) || pod, container.name)?.restartCount;
    const growth = growths?.find((each) => each.container === container.name && each.restartCount === run);
    const { requests, limits } =
      growth?.from ??
      ((hasRestarted && resourcesIn(before, container.name)) || currentResources(pod, container));
    const timeMs = Math.min(parseTime(finishedAt) ?? nowMs, nowMs);
    const requestBytes = amountOf('memory', requests?.memory) ?? 0;
    // A container that has restarted may have been resized since. Raising from its new size would compound.
    const mayBeResized = hasRestarted && !before && pod.metadata.annotations?.[RESIZED_ANNOTATION];
    // A kill's time is cut to the second.
    const hadThisSize = requestBytes === known?.requestBytes && timeMs + SECOND_MS > (known.atMs ?? Infinity);
    if (mayBeResized && !hadThisSize) continue;
    kills.push({
      timeMs,
      pod: pod.metadata.name,
      requestBytes,
      limitBytes: amountOf('memory', limits?.memory),
    });
  }
  return kills;
}
