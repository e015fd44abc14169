import type { KeyQueue } from '@snug/bus';
import type { Plan, Verdict } from '@snug/core/updates';
import type { SizingReason, UpdaterReason } from '@snug/core/reasons';

// A pod's start is several events in quick succession; they share one job.
const GATHER_MS = 25;
const LONGEST_GATHER_MS = 1000;
// While many pods are being replaced, each takes seconds, and fewer looks leave more CPU for that.
const GATHER_MS_PER_REPLACEMENT = 20;
const REST_PER_LOOK = 2;
const MOST_RESTS_IN_A_ROW = 5;
const LEAST_GROUP_PAUSE_MS = 100;
const LONGEST_GROUP_PAUSE_MS = 3000;
const PAUSE_PER_MEMBER_MS = 5;

/** Something outside a VPA and its pods, whose change can unblock it. */
export type Topic = 'room' | 'budget' | 'admission' | 'quota';

const TOPICS: Partial<Record<UpdaterReason, Topic>> = {
  NoRoom: 'room',
  WaitingForNode: 'room',
  NodeDraining: 'room',
  NodeUnreachable: 'room',
  // A cordon has it taken back, if it would restart its pod.
  ResizeDeferred: 'room',
  DisruptionBudget: 'budget',
  BudgetsOverlap: 'budget',

  AdmissionUnavailable: 'admission',
};

const TOPICS_OF_CAPS: Partial<Record<SizingReason, Topic>> = { LargestNode: 'room', ResourceQuota: 'quota' };

export interface WakeUpsOptions {
  drift: Pick<KeyQueue, 'add' | 'addLater'>;
  /** A time further off than this gets no timer yet: a later sweep sets it. */
  horizonMs: number;
  /** A job costs ten times a look, so a VPA that has nothing new to start gets none. */
  needsJob: (key: string) => boolean;
  /** It has a turn, or has asked for one, and each turn leads to the next without a look. */
  goesOnByItself?: (key: string) => boolean;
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
  /** Those whose last look was slow, each with what is owed to it afterwards. */
  private readonly resting = new Map<string, 'wake' | 'glance' | undefined>();

  private glanceAfterMs = GATHER_MS;

  constructor(private readonly options: WakeUpsOptions) {}

  wake(key: string): void {
    if (this.resting.has(key)) return void this.resting.set(key, 'wake');
    if (!this.options.needsJob(key)) return this.glance(key);
    if (this.woken.size === 0) setTimeout(() => this.sendJobs(), GATHER_MS).unref();
    this.woken.add(key);
  }

  /** For the echo of the updater's own work: a look, and no job. */
  glance(key: string): void {
    if (this.resting.has(key)) return void this.resting.set(key, this.resting.get(key) ?? 'glance');
    if (this.glanced.size === 0) setTimeout(() => this.lookAtGlanced(), this.glanceAfterMs).unref();
    this.glanced.add(key);
  }

  /** A VPA with thousands of pods must not be planned back to back while they change. */
  restAfterLook(key: string, lookMs: number): void {
    if (lookMs < GATHER_MS || this.resting.has(key)) return;
    this.resting.set(key, undefined);
    const resume = (rests: number): void => {
      if (rests < MOST_RESTS_IN_A_ROW && this.options.goesOnByItself?.(key)) return rest(rests);
      const owed = this.resting.get(key);
      this.resting.delete(key);
      if (owed) this[owed](key);
    };
    const rest = (rests: number): void => void setTimeout(resume, REST_PER_LOOK * lookMs, rests + 1).unref();
    rest(0);
  }

  /** To all that wait for it, or to those of one namespace. */
  announce(topic: Topic, namespace?: string): void {
    const prefix = namespace === undefined ? '' : `${namespace}/`;
    this.wakeGroup(prefix + topic, () => [...this.waitersFor(topic)].filter((key) => key.startsWith(prefix)));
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
    for (const verdict of plan.verdicts)
      for (const topic of topicsOf(verdict)) this.waitersFor(topic).add(key);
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
    const restMs = REST_PER_LOOK * (performance.now() - startedMs);
    const busyMs = GATHER_MS_PER_REPLACEMENT * pendingReplacements();
    this.glanceAfterMs = Math.min(LONGEST_GATHER_MS, GATHER_MS + Math.max(restMs, busyMs));
  }
}

function topicsOf({ reason, sizing, urgency }: Verdict): Topic[] {
  const ofCaps =
    sizing?.containers.flatMap(({ caps }) => caps.map((cap) => TOPICS_OF_CAPS[cap.reason])) ?? [];
  // A quota may refuse the change of any pod that is due.
  const ofNeed: Topic | undefined = urgency > 0 || sizing?.refusal ? 'quota' : undefined;
  return [TOPICS[reason], ofNeed, ...ofCaps].filter((topic) => topic !== undefined);
}
