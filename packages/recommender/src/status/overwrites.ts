import { API, EVENT_REPEAT_MS, type EventRecorder } from '@snug/kube';
import type { Subject } from '../tracking/subject.ts';

// One may be an edit by hand, or the last write of the recommender before.
const TELLING_COUNT = 3;
// Each try repeats the event, for as long as its cause lasts.
const GIVE_WAY_MS = EVENT_REPEAT_MS;
const FORGOTTEN_AFTER_MS = 2 * GIVE_WAY_MS;

export interface Targets {
  found: string;
  wanted: string;
}

interface Written {
  targets: string;
  generation: number | undefined;
  lastKillMs: number;
  /** How often other targets had to be replaced lately, and when last. */
  count: number;
  replacedAtMs: number;
}

/** Notices a second recommender of the same name, and gives way to it, since pods follow each turn that the two take. */
export class Overwrites {
  private readonly written = new WeakMap<Subject, Written>();

  constructor(private readonly events: Pick<EventRecorder, 'record'>) {}

  noteWrite(subject: Subject, replaced: string, targets: string, nowMs: number): void {
    const last = this.written.get(subject);
    const written = {
      count: 0,
      replacedAtMs: 0,
      ...last,
      targets,
      generation: subject.vpa.metadata.generation,
      lastKillMs: lastKillMs(subject),
    };
    this.written.set(subject, written);
    if (!last || !isAnothers(replaced, last)) return;
    written.count = nowMs - last.replacedAtMs < FORGOTTEN_AFTER_MS ? last.count + 1 : 1;
    written.replacedAtMs = nowMs;
    if (written.count < TELLING_COUNT) return;
    const message = 'Something else keeps writing other targets, probably a second recommender of this name.';
    this.events.record(API.vpas, subject.vpa, { type: 'Warning', reason: 'TargetsOverwritten', message });
  }

  /** New targets after an OOM kill are still written, since the other may not know of it. */
  givesWay(subject: Subject, targets: () => Targets, nowMs: number): boolean {
    const last = this.written.get(subject);
    if (!last || last.count < TELLING_COUNT || nowMs > last.replacedAtMs + GIVE_WAY_MS) return false;
    const { found, wanted } = targets();
    return (
      isAnothers(found, last) &&
      (wanted === last.targets || lastKillMs(subject) === last.lastKillMs) &&
      subject.vpa.metadata.generation === last.generation
    );
  }
}

function lastKillMs({ model }: Subject): number {
  return Math.max(0, ...[...model.containers.values()].map(({ oom }) => oom.lastKill?.timeMs ?? 0));
}

function isAnothers(found: string, { targets }: Written): boolean {
  return found !== '' && found !== targets;
}
