import { namespaceOf, type Pod } from '@snug/core/api';
import type { FitSnapshot } from '@snug/core/fit';
import type { Failure } from '@snug/core/holds';
import { sizePod } from '@snug/core/sizing';
import {
  adoptEvictions,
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
import { Bookings } from './bookings.ts';

interface Page {
  inFlight: InFlight[];
  /** By pod UID. They stay past their time, to count the failures in a row. */
  setbacks: Map<string, Setback & { attempts: number }>;
  failure?: Failure;
  failedAtMs?: number;
}

/** The updater's own recent actions, which count until the caches show their outcome. Idle VPAs take no room. */
export class Ledger {
  private readonly pages = new Map<string, Page>();
  private readonly bookings: Bookings;

  constructor(
    fit: FitSnapshot,
    private readonly settings: UpdateSettings,
    onRoomReleased?: () => void,
  ) {
    this.bookings = new Bookings(fit, onRoomReleased);
  }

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
    return this.bookings.on(nodeName);
  }

  get unplaced(): Unplaced {
    return this.bookings.unplaced;
  }

  has(key: string): boolean {
    return this.pages.has(key);
  }

  /** Brings a VPA's page up to date with its pods, and returns what a plan must know of it. */
  follow(key: string, snapshot: UpdateSnapshot, nowMs: number): UpdaterMemory | undefined {
    // Every plan counts on the bookings of all VPAs.
    this.bookings.followNodes();
    const page = this.pages.get(key);
    if (!page) return undefined;
    const { open, failure } = followActions(
      page.inFlight,
      populationOf(snapshot, this.settings),
      this.settings,
      nowMs,
    );
    page.inFlight = open;
    if (failure && !page.failure) Object.assign(page, { failure, failedAtMs: nowMs });
    this.bookings.follow(key, open, snapshot.pods);
    const uids = new Set(page.setbacks.size > 0 ? snapshot.pods.map(uidOf) : []);
    for (const uid of page.setbacks.keys()) if (!uids.has(uid)) page.setbacks.delete(uid);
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
    const begun = beginAction(action, populationOf(snapshot, this.settings), nowMs, page.inFlight);
    page.inFlight = [...page.inFlight.filter((open) => open !== begun.displaced), begun];
    if (action.kind === 'resize' || !action.nodeName) return;
    this.bookings.follow(key, page.inFlight, snapshot.pods);
    const booking = { ...arrivalOf(action), nodeName: action.nodeName };
    this.bookings.add(key, uidOf(action.pod), booking, snapshot.pods);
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
    this.takeOver(key, adoptReplacements(pods, this.settings, nowMs), pods);
  }

  /** The same for those that cannot be made yet. */
  adoptEvictions(key: string, snapshot: UpdateSnapshot, nowMs: number): void {
    this.takeOver(key, adoptEvictions(snapshot, this.settings, nowMs), snapshot.pods);
  }

  forget(key: string): void {
    this.bookings.forget(key);
    this.pages.delete(key);
  }

  private takeOver(key: string, actions: readonly InFlight[], pods: readonly Pod[]): void {
    for (const action of actions) {
      this.pageOf(key).inFlight.push(action);
      const replacement = action.planned ?? pods.find((pod) => uidOf(pod) === action.replacementUid);
      if (replacement && !replacement.spec.nodeName)
        this.bookings.addAnywhere(key, action.podUid, replacement, pods);
    }
  }

  private pageOf(key: string): Page {
    const page = this.pages.get(key) ?? { inFlight: [], setbacks: new Map() };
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
