import { MINUTE_MS, SECOND_MS } from '@snug/core/units';
import { describeChanges, type Action, type Setback } from '@snug/core/updates';
import { ApiError, wasTurnedDown, type StatusCause } from '@snug/kube';
import { backoffMs, describeError } from '@snug/runtime';
import { CannotSurge, SizeDenied } from './calls.ts';

const REFUSED_RESIZE_MS = 10 * MINUTE_MS;
const LONGEST_PASSING_MS = 4 * SECOND_MS;
const LONGEST_REFUSED_MS = 5 * MINUTE_MS;
// Throttling, a conflict, and credentials that a restarting API server has not loaded yet.
const PASSING_CODES = [401, 408, 409, 429];
// A missing permission, or an API server whose own caches are behind, is no ground for an eviction.
const BESIDE_THE_RESIZE = /cannot patch resource|not yet ready to handle request|node "[^"]*" not found/;

/** False when the call may have taken effect all the same. */
export function wasRefused(error: unknown): boolean {
  return error instanceof CannotSurge || error instanceof SizeDenied || wasTurnedDown(error);
}

/** Asking again would get the same answer. */
export function isLastingRefusal(error: unknown): error is ApiError {
  return wasTurnedDown(error) && !PASSING_CODES.includes(error.code);
}

/** Sorts a failed call: wait for a budget, try again, or give up on this way of making the change. */
export function setbackOf(
  action: Action,
  error: unknown,
  attempts: number,
  nowMs: number,
  waitingSiblings = 0,
): Setback {
  const { kind, pod, changes } = action;
  const setback = (reason: Setback['reason'], message: string, waitMs: number): Setback => {
    const untilMs = Math.round(nowMs + waitMs);
    const isWithdrawal = action.reason === 'ResizeWithdrawn';
    return {
      reason,
      message,
      untilMs,
      change: describeChanges(changes),
      ...(isWithdrawal && { isWithdrawal }),
    };
  };
  if (error instanceof CannotSurge) return setback('NewPodFirstImpossible', error.message, MINUTE_MS / 2);
  if (error instanceof SizeDenied)
    return setback(
      'SizeDenied',
      `A policy denies pod ${pod.metadata.name} this size: ${error.message}.`,
      REFUSED_RESIZE_MS,
    );

  const refusal = error instanceof ApiError ? error : undefined;
  const answer = refusal?.status.message ?? describeError(error);
  const causeOf = (name: string): StatusCause | undefined =>
    refusal?.status.details?.causes?.find(({ reason }) => reason === name);
  const budget = causeOf('DisruptionBudget');
  const isLasting = isLastingRefusal(error);
  const waitMs = backoffMs(attempts, SECOND_MS / 2, isLasting ? MINUTE_MS : LONGEST_PASSING_MS);
  if (budget) return setback('DisruptionBudget', `${budget.message ?? answer}.`, waitMs);
  if (kind === 'resize' && isLasting && !(error.code === 403 && BESIDE_THE_RESIZE.test(answer))) {
    const message = `The API server refused to resize pod ${pod.metadata.name}: ${answer}.`;
    return {
      ...setback('ResizeRefused', message, REFUSED_RESIZE_MS),
      isBeyondNode: Boolean(causeOf('NodeCapacity')),
    };
  }
  // What refuses many pods of a workload is asked about once a second, not that often for each.
  const goesAhead =
    refusal?.code === 409 || action.reason === 'OutOfMemory' || action.reason === 'Unschedulable';
  const turnMs = goesAhead ? 0 : waitingSiblings * SECOND_MS;
  const politeMs = wasRefused(error) ? Math.max(refusal?.retryAfterMs ?? 0, turnMs) : 0;
  const message = `Could not update pod ${pod.metadata.name}: ${answer}.`;
  return setback('UpdateFailed', message, Math.max(waitMs, Math.min(politeMs, LONGEST_REFUSED_MS)));
}
