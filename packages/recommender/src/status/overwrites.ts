import { API, type EventRecorder } from '@snug/kube';
import type { Subject } from '../tracking/subject.ts';

// One may be an edit by hand, or the last write of the recommender before.
const TELLING_IN_A_ROW = 3;

/** Notices a second recommender of the same name. Pods follow each turn that the two take. */
export class Overwrites {
  private readonly written = new WeakMap<Subject, { targets: string; inARow: number }>();

  constructor(private readonly events: Pick<EventRecorder, 'record'>) {}

  noteWrite(subject: Subject, replaced: string, targets: string): void {
    const last = this.written.get(subject);
    const inARow = last && replaced !== '' && replaced !== last.targets ? last.inARow + 1 : 0;
    this.written.set(subject, { targets, inARow });
    if (inARow < TELLING_IN_A_ROW) return;
    const message = 'Something else keeps writing other targets, probably a second recommender of this name.';
    this.events.record(API.vpas, subject.vpa, { type: 'Warning', reason: 'TargetsOverwritten', message });
  }
}
