import type { SizingReason } from '../reasons/index.ts';
import type { Resource } from '../units/index.ts';
import { sumAsPod, type Role } from './places.ts';
import type { Cap } from './result.ts';
import { atLeast, atMost, scale, type Value } from './value.ts';

export interface Size {
  request?: Value;
  limit?: Value;
}

/** One resource of one container: what is fixed while its size is worked out. */
export interface Slot {
  resource: Resource;
  role: Role;
  /** What it has if Snug writes nothing. */
  start: Size;
  /** The request that it runs with, where its node can never grant `start`. Growth is counted from this. */
  grantedRequest?: Value;
  /** The request and limit whose ratio a new limit keeps. */
  proportion: Size;
  /** Where there is no request to be in proportion to, a limit equals the new request, but stays at least this. */
  leastLimit?: Value;
  scalesLimit: boolean;
  /** The kubelet takes a limit of zero for none, but the API server allows no request above it. */
  hasZeroLimit: boolean;
  minAllowed?: Value;
  maxAllowed?: Value;
  maxLimit?: Value;
}

export interface Entry extends Size {
  slot: Slot;
  /** Only free entries may change. The others still count in the pod's sums. */
  isFree: boolean;
  caps: readonly Cap[];
}

/** One resource of a whole pod, init containers in their order. */
export type Draft = readonly Entry[];

export interface Cause {
  reason: SizingReason;
  by?: string;
}

/** The request, with the limit that goes with it. */
export function sizeAt({ scalesLimit, proportion, start, leastLimit }: Slot, request: Value): Size {
  if (!scalesLimit || !proportion.limit) return { request, limit: start.limit };
  if (!proportion.request) return { request, limit: atLeast(request, leastLimit) };
  if (proportion.request.amount === proportion.limit.amount) return { request, limit: request };
  return { request, limit: scale(proportion.limit, request.amount, proportion.request.amount) };
}

/** Gives each free entry the size that `resize` returns, and notes the cause on those that it changes. */
export function adjust(
  draft: Draft,
  cause: Cause,
  resize: (entry: Entry, request: Value, index: number) => Size | undefined,
): Draft {
  return draft.map((entry, index) => {
    const size = entry.isFree && entry.request ? resize(entry, entry.request, index) : undefined;
    if (!size) return entry;
    const of = (['request', 'limit'] as const).find((key) => size[key]?.amount !== entry[key]?.amount);
    if (!of) return entry;
    const [from, to] = [entry[of]?.amount ?? 0, size[of]?.amount ?? 0];
    const cap = { reason: cause.reason, resource: entry.slot.resource, of, from, to };
    const caps = [...entry.caps, cause.by ? { ...cap, by: cause.by } : cap];
    return { ...entry, request: size.request, limit: size.limit, caps };
  });
}

/** Moves requests, and lets their limits follow. */
export function adjustRequests(
  draft: Draft,
  cause: Cause,
  move: (request: Value, slot: Slot) => Value,
): Draft {
  return adjust(draft, cause, ({ slot }, request) => sizeAt(slot, move(request, slot)));
}

/** A request that meets a fractional limit in whole bytes would be above it, so it takes the limit's own text. */
export function requestToWrite({ request, limit }: Size): Value | undefined {
  return limit?.exact !== undefined && limit.amount === request?.amount ? limit : request;
}

/** In thousandths, as the API server works out a pod's ratio. */
export function exactTotalOf(draft: Draft, of: keyof Size): number {
  return sumAsPod(
    draft,
    ({ slot }) => slot.role,
    (entry) => {
      const value = of === 'request' ? requestToWrite(entry) : entry.limit;
      return Math.round((value?.exact ?? value?.amount ?? 0) * 1000);
    },
  );
}

export function totalOf(draft: Draft, of: keyof Size): number {
  return sumAsPod(
    draft,
    ({ slot }) => slot.role,
    (entry) => entry[of]?.amount ?? 0,
  );
}

/**
 * Moves the draft along the straight line towards `refuge`, just far enough to be acceptable,
 * or all the way when even the refuge is not. Where the refuge names no limit, the limit follows the request.
 */
export function retreat(
  draft: Draft,
  cause: Cause,
  refuge: (entry: Entry) => Size,
  isAcceptable: (draft: Draft) => boolean,
): Draft {
  if (isAcceptable(draft)) return draft;
  const refuges = draft.map((entry) => (entry.isFree ? refuge(entry) : entry));
  const distances = draft.flatMap((entry, index) =>
    (['request', 'limit'] as const).map((of) =>
      Math.abs((entry[of]?.amount ?? 0) - (refuges[index]?.[of]?.amount ?? 0)),
    ),
  );
  const steps = Math.min(Math.max(1, ...distances), Number.MAX_SAFE_INTEGER);
  const at = (step: number): Draft =>
    adjust(draft, cause, (entry, _, index) => {
      const request = between(refuges[index]?.request, entry.request, step, steps);
      const limit = refuges[index]?.limit
        ? between(refuges[index].limit, entry.limit, step, steps)
        : limitFollowing(entry, request);
      return { request: request && limit && request.amount > limit.amount ? limit : request, limit };
    });

  let [near, far] = [0, isAcceptable(at(0)) ? steps : 0];
  while (far - near > 1) {
    const middle = near + Math.floor((far - near) / 2);
    if (isAcceptable(at(middle))) near = middle;
    else far = middle;
  }
  return at(near);
}

function limitFollowing({ slot, limit }: Entry, request: Value | undefined): Value | undefined {
  const proportional = request ? sizeAt(slot, request).limit : slot.start.limit;
  return limit && atMost(limit, proportional);
}

function between(
  from: Value | undefined,
  to: Value | undefined,
  step: number,
  steps: number,
): Value | undefined {
  if (!to || from?.amount === to.amount) return to;
  const origin = from?.amount ?? 0;
  const amount = origin + Number((BigInt(to.amount - origin) * BigInt(step)) / BigInt(steps));
  return amount === origin ? from : { amount, family: to.family };
}
