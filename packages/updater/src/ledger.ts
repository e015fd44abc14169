import { isTerminating, keyOf, namespaceOf, type Pod } from '@snug/core/api';
import { goingKeysOf, nodeToRebook, type Arrival, type FitSnapshot } from '@snug/core/fit';
import type { Failure } from '@snug/core/holds';
import { sizePod } from '@snug/core/sizing';
import {
  adoptReplacements,
  arrivalOf,
  beginAction,
  deadlineMs,
  followActions,
  nextLookMs,
  standingRefusals,
  standingSetback,
  uidOf,
  withoutEffect,
} from '@snug/core/updates';
import type {
  Action,
  InFlight,
  Population,
  Setback,
  Unplaced,
  UpdaterMemory,
  UpdateSettings,
  UpdateSnapshot,
} from '@snug/core/updates';

/** The room is held under the key of its `pod`: the planned replacement, and then the real one. */
interface Booking extends Arrival {
  nodeName: string;
}

interface Page {
  inFlight: InFlight[];
  /** By pod UID. They stay past their time, to count the failures in a row. */
  setbacks: Map<string, Setback & { attempts: number }>;
  /** By the UID of the evicted pod. */
  bookings: Map<string, Booking>;
  /** Its terminating pods. A replacement may get the room of any, and not that of the pod that it stands for. */
  leavingKeys?: string[];
  failure?: Failure;
  failedAtMs?: number;
}

/** The updater's own recent actions, which count until the caches show their outcome. Idle VPAs take no room. */
export class Ledger {
  private readonly pages = new Map<string, Page>();

  constructor(
    private readonly fit: FitSnapshot,
    private readonly settings: UpdateSettings,
  ) {}

  /** Evicted pods, in the whole cluster, whose replacement is not Ready yet. */
  get pendingReplacements(): number {
    let count = 0;
    for (const { inFlight } of this.pages.values())
      for (const { kind, availableAtMs } of inFlight) if (kind !== 'resize' && !availableAtMs) count++;
    return count;
  }

  /** The planned replacements in a namespace that have not appeared yet. */
  awaitedIn(namespace: string): Pod[] {
    return [...this.pages.values()]
      .flatMap(({ inFlight }) => inFlight)
      .flatMap(({ planned, replacementUid }) => (planned && !replacementUid ? [planned] : []))
      .filter((pod) => namespaceOf(pod) === namespace);
  }

  /** The replacements that have room booked on a node. */
  bookedOn(nodeName: string | undefined): Pod[] {
    const booked: Pod[] = [];
    for (const { bookings } of this.pages.values())
      for (const booking of bookings.values()) if (booking.nodeName === nodeName) booked.push(booking.pod);
    return booked;
  }

  get unplaced(): Unplaced {
    const pages = [...this.pages.values()].filter(({ bookings }) => bookings.size > 0);
    const arrivals = pages.flatMap(({ bookings }) => [...bookings.values()]);
    return { arrivals, leavingKeys: pages.flatMap(({ leavingKeys = [] }) => leavingKeys) };
  }

  has(key: string): boolean {
    return this.pages.has(key);
  }

  /** Brings a VPA's page up to date with its pods, and returns what a plan must know of it. */
  follow(key: string, snapshot: UpdateSnapshot, nowMs: number): UpdaterMemory | undefined {
    const page = this.pages.get(key);
    if (!page) return undefined;
    const byUid = podsByUid(snapshot);
    const { open, failure } = followActions(
      page.inFlight,
      populationOf(snapshot, this.settings),
      this.settings,
      nowMs,
    );
    page.inFlight = open;
    if (failure && !page.failure) Object.assign(page, { failure, failedAtMs: nowMs });
    page.leavingKeys = snapshot.pods.filter(isTerminating).map(keyOf);
    this.followBookings(page, byUid);
    for (const uid of page.setbacks.keys()) if (!byUid.has(uid)) page.setbacks.delete(uid);
    if (open.length === 0 && page.setbacks.size === 0 && !page.failure) this.pages.delete(key);
    const setbacks = new Map<string, Setback>();
    for (const [uid, latest] of page.setbacks) {
      const standing = standingSetback(latest, nowMs);
      if (standing) setbacks.set(uid, standing);
    }
    return { inFlight: open, setbacks, failure: page.failure, failedAtMs: page.failedAtMs };
  }

  /** When the VPA's earliest open action times out. */
  nextDeadlineMs(key: string, nowMs = Date.now()): number {
    return Math.min(
      ...(this.pages.get(key)?.inFlight.map((action) => nextLookMs(action, this.settings, nowMs)) ?? []),
    );
  }

  /** Called before the call is made, so that no other decision can count on the same pod or the same room. */
  begin(key: string, action: Action, snapshot: UpdateSnapshot, nowMs: number): void {
    const page = this.pageOf(key);
    const uid = uidOf(action.pod);
    const begun = beginAction(action, populationOf(snapshot, this.settings), nowMs, page.inFlight);
    page.inFlight = [...page.inFlight.filter((open) => open !== begun.displaced), begun];
    if (action.kind === 'resize' || !action.nodeName) return;
    this.followBookings(page, podsByUid(snapshot));
    page.bookings.set(uid, { ...arrivalOf(action), nodeName: action.nodeName });
    this.fit.book(action.replacement, action.nodeName);
  }

  succeed(key: string, pod: Pod): void {
    this.pages.get(key)?.setbacks.delete(uidOf(pod));
  }

  /** The call will not be made after all. */
  cancel(key: string, pod: Pod): void {
    const page = this.pages.get(key);
    if (page)
      page.inFlight = page.inFlight.flatMap((open) =>
        open.podUid === uidOf(pod) ? withoutEffect(open) : open,
      );
  }

  /** How many of the VPA's pods wait with `UpdateFailed`. */
  failedCallsOf(key: string, nowMs: number): number {
    const setbacks = [...(this.pages.get(key)?.setbacks.values() ?? [])];
    return setbacks.filter(({ reason, untilMs }) => reason === 'UpdateFailed' && nowMs < untilMs).length;
  }

  /** A call that was refused had no effect. One without an answer may have had, and stays open a little longer. */
  fail(key: string, pod: Pod, wasRefused: boolean, setbackFor: (attempts: number) => Setback): void {
    const page = this.pageOf(key);
    const uid = uidOf(pod);
    const last = page.setbacks.get(uid);
    const attempts = (last?.attempts ?? 0) + 1;
    const setback = { ...setbackFor(attempts), attempts };
    if (last) setback.earlier = standingRefusals(last, Date.now());
    // Otherwise the cure of an OOM kill would go back to asking for the CPU too.
    if (last?.isBeyondNode) setback.isBeyondNode = true;
    page.setbacks.set(uid, setback);
    if (wasRefused) return this.cancel(key, pod);
    page.inFlight = page.inFlight.map((action) => {
      if (action.podUid !== uid) return action;
      const doubtful = { ...action, doubtfulSinceMs: Date.now() };
      setback.untilMs = Math.max(setback.untilMs, deadlineMs(doubtful, this.settings));
      return doubtful;
    });
  }

  /** Only a working watch can show that a call without an answer had no effect. */
  prolongDoubts(key: string, nowMs: number): void {
    for (const action of this.pages.get(key)?.inFlight ?? []) action.doubtfulSinceMs &&= nowMs;
  }

  noteReceipt(key: string): void {
    for (const action of this.pages.get(key)?.inFlight ?? []) action.hasReceipt = true;
  }

  /** The VPA's back-off now covers the failure. */
  clearFailure(key: string): void {
    const page = this.pages.get(key);
    if (page) page.failure = undefined;
  }

  /** Takes over the replacements that an earlier updater was waiting for. */
  adopt(key: string, pods: readonly Pod[], nowMs: number): void {
    const adopted = adoptReplacements(pods, this.settings, nowMs);
    if (adopted.length > 0) this.pageOf(key).inFlight.push(...adopted);
  }

  forget(key: string): void {
    for (const { pod } of this.pages.get(key)?.bookings.values() ?? []) this.fit.release(keyOf(pod));
    this.pages.delete(key);
  }

  private followBookings({ bookings, inFlight }: Page, byUid: ReadonlyMap<string, Pod>): void {
    const before = bookings.size;
    for (const [podUid, booking] of bookings) {
      const action = inFlight.find((open) => open.podUid === podUid);
      const replacement = byUid.get(action?.replacementUid ?? '');
      if (action && !replacement) continue;
      this.fit.release(keyOf(booking.pod));
      if (replacement && !replacement.spec.nodeName)
        this.fit.book((booking.pod = replacement), booking.nodeName);
      else bookings.delete(podUid);
    }
    if (bookings.size < before) this.rebook();
  }

  /** The scheduler may have put a replacement into room that was booked for another. */
  private rebook(): void {
    const goingKeys = (): string[] => {
      const { arrivals, leavingKeys } = this.unplaced;
      return goingKeysOf(arrivals, leavingKeys);
    };
    for (const { bookings } of this.pages.values()) {
      for (const booking of bookings.values()) {
        const otherName = nodeToRebook(this.fit, booking.pod, booking.nodeName, goingKeys);
        if (otherName) this.fit.book(booking.pod, (booking.nodeName = otherName));
      }
    }
  }

  private pageOf(key: string): Page {
    const page = this.pages.get(key) ?? { inFlight: [], setbacks: new Map(), bookings: new Map() };
    this.pages.set(key, page);
    return page;
  }
}

function populationOf(snapshot: UpdateSnapshot, { gates }: UpdateSettings): Population {
  const { vpa, pods, target, overruledBy, isNodeGone, sizingContextOf } = snapshot;
  return {
    pods,
    replicas: overruledBy ? 0 : target?.replicas,
    minReadySeconds: target?.minReadySeconds,
    isRollingOut: target?.rollingOut,
    isNodeGone,
    containersOf: (pod) =>
      sizePod(pod, vpa, sizingContextOf?.(pod) ?? { gates }, { kind: 'replacement' }).containers,
  };
}

function podsByUid({ pods }: UpdateSnapshot): Map<string, Pod> {
  return new Map(pods.map((pod) => [uidOf(pod), pod]));
}
