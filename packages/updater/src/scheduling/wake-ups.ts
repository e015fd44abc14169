import type { KeyQueue } from '@snug/bus';
import type { Plan } from '@snug/core/updates';
import type { UpdaterReason } from '@snug/core/reasons';

// A pod's start is several events in quick succession; they share one job.
const GATHER_MS = 25;
const LONGEST_GATHER_MS = 1000;
// While many pods are being replaced, each takes seconds, and fewer looks leave more CPU for that.
const GATHER_MS_PER_REPLACEMENT = 20;
const LEAST_GROUP_PAUSE_MS = 100;
const LONGEST_GROUP_PAUSE_MS = 3000;
const PAUSE_PER_MEMBER_MS = 5;

/** Something outside a VPA and its pods, whose change can unblock it. */
export type Topic = 'room' | 'budget' | 'admission';

const TOPICS: Partial<Record<UpdaterReason, Topic>> = {
  NoRoom: 'room',
  WaitingForNode: 'room',
  NodeDraining: 'room',
  DisruptionBudget: 'budget',
  BudgetsOverlap: 'budget',

  AdmissionUnavailable: 'admission',
};

export interface WakeUpsOptions {
  drift: Pick<KeyQueue, 'add' | 'addLater'>;
  /** A time further off than this gets no timer yet: a later sweep sets it. */
  horizonMs: number;
  /** A job costs ten times a look, so a VPA that has nothing new to start gets none. */
  needsJob: (key: string) => boolean;
  lookAt: (keys: string[]) => void;
  pendingReplacements: () => number;
}

/** Adds VPAs to the drift queue: when they change, when what they wait for does, and when their time comes. */
export class WakeUps {
  /** Those whose change may start an update. They wait for no work on other VPAs. */
  private readonly woken = new Set<string>();
  private readonly glanced = new Set<string>();
  private readonly waiters = new Map<Topic, Set<string>>();
  private readonly announced = new Set<string>();
  private readonly timersMs = new Map<string, number>();

  private glanceAfterMs = GATHER_MS;

  constructor(private readonly options: WakeUpsOptions) {}

  wake(key: string): void {
    if (!this.options.needsJob(key)) return this.glance(key);
    if (this.woken.size === 0) setTimeout(() => this.sendJobs(), GATHER_MS).unref();
    this.woken.add(key);
  }

  /** For the echo of the updater's own work: a look, and no job. */
  glance(key: string): void {
    if (this.glanced.size === 0) setTimeout(() => this.lookAtGlanced(), this.glanceAfterMs).unref();
    this.glanced.add(key);
  }

  announce(topic: Topic): void {
    this.wakeGroup(topic, () => [...this.waitersFor(topic)]);
  }

  /** However often a group is called for, the larger it is, the less often it wakes. */
  wakeGroup(name: string, members: () => string[]): void {
    if (this.announced.has(name)) return;
    this.announced.add(name);
    const wakeAll = (): void => {
      this.announced.delete(name);
      for (const key of members()) this.wake(key);
    };
    setTimeout(
      wakeAll,
      Math.min(LONGEST_GROUP_PAUSE_MS, LEAST_GROUP_PAUSE_MS + members().length * PAUSE_PER_MEMBER_MS),
    ).unref();
  }

  waitersFor(topic: Topic): Set<string> {
    const waiters = this.waiters.get(topic) ?? new Set();
    this.waiters.set(topic, waiters);
    return waiters;
  }

  /** Notes what a VPA's latest plan waits for. */
  expect(key: string, plan: Plan, atMs: number, nowMs: number): void {
    for (const waiters of this.waiters.values()) waiters.delete(key);
    for (const { reason, sizing } of plan.verdicts) {
      const topic = TOPICS[reason];
      if (topic) this.waitersFor(topic).add(key);
      const isCapped = sizing?.containers.some(({ caps }) =>
        caps.some((cap) => cap.reason === 'LargestNode'),
      );
      if (isCapped) this.waitersFor('room').add(key);
    }
    const setMs = this.timersMs.get(key) ?? 0;
    if (setMs <= nowMs) this.timersMs.delete(key);
    if (atMs - nowMs > this.options.horizonMs || (setMs > nowMs && setMs <= atMs)) return;
    this.timersMs.set(key, atMs);
    // A little late, so that the time has surely come when the job runs.
    void this.options.drift
      .addLater(key, atMs - nowMs + GATHER_MS)
      .then((isSet) => isSet || this.timersMs.delete(key));
  }

  forget(key: string): void {
    for (const waiters of this.waiters.values()) waiters.delete(key);
    this.timersMs.delete(key);
  }

  /** Redis has lost them. */
  forgetTimers(): void {
    this.timersMs.clear();
  }

  private sendJobs(): void {
    for (const key of this.woken)
      void this.options.drift.add(key).then((isAdded) => isAdded || this.glance(key));
    this.woken.clear();
  }

  private lookAtGlanced(): void {
    const { lookAt, pendingReplacements } = this.options;
    const keys = [...this.glanced];
    this.glanced.clear();
    const startedMs = performance.now();
    lookAt(keys);
    // A VPA with thousands of pods must not be planned back to back while they change.
    const restMs = 2 * (performance.now() - startedMs);
    const busyMs = GATHER_MS_PER_REPLACEMENT * pendingReplacements();
    this.glanceAfterMs = Math.min(LONGEST_GATHER_MS, GATHER_MS + Math.max(restMs, busyMs));
  }
}
