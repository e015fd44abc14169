import { isTerminating, keyOf, type Pod } from '@snug/core/api';
import { findPlace, goingKeysOf, nodeToRebook, type Arrival, type FitSnapshot } from '@snug/core/fit';
import { uidOf, type InFlight, type Unplaced } from '@snug/core/updates';

/** The room is held under the key of its `pod`: the planned replacement, and then the real one. */
export interface Booking extends Arrival {
  nodeName: string;
}

interface Sheet {
  /** By the UID of the evicted pod. */
  bookings: Map<string, Booking>;
  /** The VPA's terminating pods. A replacement may get the room of any, and not that of the pod that it stands for. */
  leavingKeys: string[];
}

/** The room that is held for each VPA's replacements, until they have a node. */
export class Bookings {
  private readonly sheets = new Map<string, Sheet>();
  private checkedShapeVersion: number | undefined;

  /** `onLapse` hears of room that comes free with no change in the cluster. */
  constructor(
    private readonly fit: FitSnapshot,
    private readonly onLapse?: () => void,
  ) {}

  get unplaced(): Unplaced {
    return {
      arrivals: this.all,
      leavingKeys: [...this.sheets.values()].flatMap(({ leavingKeys }) => leavingKeys),
    };
  }

  on(nodeName: string | undefined): Pod[] {
    return this.all.flatMap((booking) => (booking.nodeName === nodeName ? [booking.pod] : []));
  }

  add(key: string, evictedUid: string, booking: Booking, pods: readonly Pod[]): void {
    const bookings = this.sheets.get(key)?.bookings ?? new Map<string, Booking>();
    this.sheets.set(key, { bookings: bookings.set(evictedUid, booking), leavingKeys: leavingKeysOf(pods) });
    this.fit.book(booking.pod, booking.nodeName);
  }

  /** For a replacement whose node an earlier updater had chosen. */
  addAnywhere(key: string, evictedUid: string, pod: Pod, pods: readonly Pod[]): void {
    const place = this.fit.trial(() => {
      for (const leavingKey of leavingKeysOf(pods)) this.fit.removePod(leavingKey);
      return findPlace(this.fit, pod);
    });
    if (place.kind === 'fits')
      this.add(key, evictedUid, { pod, replacesKey: keyOf(pod), nodeName: place.nodeName }, pods);
  }

  /** Ends those whose replacement has a node, or whose action is over. */
  follow(key: string, inFlight: readonly InFlight[], pods: readonly Pod[]): void {
    const sheet = this.sheets.get(key);
    if (!sheet) return;
    const { bookings } = sheet;
    const before = bookings.size;
    const byUid = new Map(pods.map((pod) => [uidOf(pod), pod]));
    sheet.leavingKeys = leavingKeysOf(pods);
    for (const [evictedUid, booking] of bookings) {
      const action = inFlight.find(({ podUid }) => podUid === evictedUid);
      const replacement = byUid.get(action?.replacementUid ?? '');
      if (action && !replacement) continue;
      this.fit.release(keyOf(booking.pod));
      if (replacement && !replacement.spec.nodeName)
        this.fit.book((booking.pod = replacement), booking.nodeName);
      else bookings.delete(evictedUid);
      if (!action) this.onLapse?.();
    }
    if (bookings.size === 0) this.sheets.delete(key);
    // The scheduler may have put a replacement into room that was booked for another.
    if (bookings.size < before) this.rebook();
  }

  /** Moves those whose node has been cordoned, tainted or deleted. */
  followNodes(): void {
    if (this.sheets.size > 0 && this.checkedShapeVersion !== this.fit.shapeVersion) this.rebook();
  }

  forget(key: string): void {
    for (const { pod } of this.sheets.get(key)?.bookings.values() ?? []) this.fit.release(keyOf(pod));
    if (this.sheets.delete(key)) this.onLapse?.();
  }

  private get all(): Booking[] {
    return [...this.sheets.values()].flatMap(({ bookings }) => [...bookings.values()]);
  }

  private rebook(): void {
    const { arrivals, leavingKeys } = this.unplaced;
    let goingKeys: string[] | undefined;
    for (const booking of this.all) {
      const otherName = nodeToRebook(
        this.fit,
        booking.pod,
        booking.nodeName,
        () => (goingKeys ??= goingKeysOf(arrivals, leavingKeys)),
      );
      if (otherName) this.fit.book(booking.pod, (booking.nodeName = otherName));
    }
    this.checkedShapeVersion = this.fit.shapeVersion;
  }
}

function leavingKeysOf(pods: readonly Pod[]): string[] {
  return pods.filter(isTerminating).map(keyOf);
}
