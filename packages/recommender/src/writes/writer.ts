import { SECOND_MS } from '@snug/core/units';
import { hasStatusCode } from '@snug/kube';
import { forEachAtOnce, pause, repeat, type Logger } from '@snug/runtime';
import type { CheckpointStore } from '../history/checkpoint-store.ts';
import type { ProcessMetrics } from '../monitoring/process-metrics.ts';
import type { RecommenderOptions } from '../options.ts';
import type { Publisher } from '../status/publisher.ts';
import type { Subject } from '../tracking/subject.ts';
import type { Subjects } from '../tracking/subjects.ts';
import {
  CHECKPOINT_PERIOD_MS,
  isTurnOf,
  pacedWritesPerMinute,
  scaledPeriodMs,
  STATUS_PERIOD_MS,
} from './cadence.ts';
import { NOTABLE_WEIGHT, WriteQueue, type Lane } from './write-queue.ts';

const ROUTINE_TICK_MS = 5 * SECOND_MS;
// Ten urgent writes in a row, then the paced lane: a second recommender may be undoing each of them.
const STATUS_WRITE_COST_MS = 2 * SECOND_MS;
const MOST_STATUS_WRITE_DEBT_MS = 20 * SECOND_MS;
const FLUSH_ROUNDS = 3;

type Job = `${'status' | 'history'} ${string}`;

export interface WriterParts {
  subjects: Subjects;
  publisher: Publisher;
  /** Absent when history comes from Prometheus. */
  checkpoints: CheckpointStore | undefined;
  metrics: ProcessMetrics;
  log: Logger;
  mayWriteIn(namespace: string): boolean;
}

/** Decides when each status and checkpoint is written. What is written is worked out at that moment. */
export class Writer {
  private readonly queue: WriteQueue<Job>;

  constructor(
    private readonly parts: WriterParts,
    private readonly options: RecommenderOptions,
  ) {
    this.queue = new WriteQueue<Job>({
      workers: options.writerCount,
      pacedPerMinute: () => pacedWritesPerMinute(parts.subjects.size),
      write: (job) => this.write(job),
      onError: (job, err, failures) => {
        if (!hasStatusCode(err, 404, 409)) parts.metrics.failedWrites.inc();
        if (failures % 10 === 1) parts.log.warn({ err, write: job }, 'Could not write; trying again');
      },
    });
  }

  get backlog(): number {
    return this.queue.length;
  }

  start(signal: AbortSignal): void {
    const { subjects, log } = this.parts;
    let sinceMs = Date.now();
    repeat(ROUTINE_TICK_MS, { action: 'plan routine writes', log, signal }, () => {
      const nowMs = Date.now();
      const scaled = (periodMs: number): number =>
        scaledPeriodMs(periodMs, this.options.settings.timeScale, subjects.size);
      const [statusMs, checkpointMs] = [scaled(STATUS_PERIOD_MS), scaled(CHECKPOINT_PERIOD_MS)];
      for (const subject of subjects.values()) {
        if (isTurnOf(subject.phase, statusMs, sinceMs, nowMs))
          this.queue.add(`status ${subject.key}`, 'routine');
        if (subject.hasUnsavedHistory && isTurnOf(subject.phase, checkpointMs, sinceMs, nowMs))
          this.save(subject, 'routine');
      }
      sinceMs = nowMs;
    });
  }

  /** Looks at whether the VPA's status is out of date, and by how much. */
  review(subject: Subject): void {
    const urgency = this.parts.publisher.urgency(subject);
    const job: Job = `status ${subject.key}`;
    const isFlapping = subject.writtenUntilMs - Date.now() > MOST_STATUS_WRITE_DEBT_MS;
    if (urgency.kind === 'now') this.queue.add(job, isFlapping ? 'paced' : 'now');
    else if (urgency.kind === 'soon') this.queue.add(job, 'paced', urgency.weight);
    else if (urgency.kind === 'never') this.queue.cancel(job);
  }

  save(subject: Subject, lane: Lane, weight = 0): void {
    if (this.parts.checkpoints) this.queue.add(`history ${subject.key}`, lane, weight);
  }

  /** Saves at once whatever is unsaved. A stop or a handover has no later chance, so its failures get more rounds. */
  async flush(subjects: Iterable<Subject>): Promise<void> {
    await this.queue.settled();
    // The queue may have begun another save meanwhile, whose subject already counts as saved.
    const saving = ({ key }: Subject): Promise<void> | undefined => this.queue.runOf(`history ${key}`);
    let unsaved = [...subjects].filter(
      (subject) => subject.hasUnsavedHistory || saving(subject) !== undefined,
    );
    for (let round = 1; unsaved.length > 0; round++) {
      if (round > 1) await pause(SECOND_MS);
      const failed: Subject[] = [];
      await forEachAtOnce(unsaved, this.options.writerCount, async (subject) => {
        await saving(subject);
        await this.saveNow(subject).catch((err: unknown) => {
          const isServed = this.parts.subjects.has(subject);
          // A VPA that goes with its namespace leaves nowhere to save to.
          const isGone = !isServed && hasStatusCode(err, 403, 404);
          if (isServed && round < FLUSH_ROUNDS) failed.push(subject);
          else
            this.parts.log[isGone ? 'debug' : 'warn'](
              { err, vpa: subject.key },
              'Could not save a checkpoint',
            );
        });
      });
      unsaved = failed;
    }
  }

  async stop(): Promise<void> {
    await this.queue.stop();
    await this.flush(this.parts.subjects.values());
  }

  private async write(job: Job): Promise<void> {
    const subject = this.parts.subjects.get(job.slice(job.indexOf(' ') + 1));
    if (!subject) return;
    if (job.startsWith('history')) return this.saveNow(subject);
    const debtMs = Math.min(Math.max(0, subject.writtenUntilMs - Date.now()), MOST_STATUS_WRITE_DEBT_MS);
    subject.writtenUntilMs = Date.now() + debtMs + STATUS_WRITE_COST_MS;
    const change = await this.parts.publisher.publish(subject, () =>
      this.parts.mayWriteIn(subject.namespace),
    );
    // `snug explain` reads the checkpoint, and should come to the target in the status.
    const weight =
      change?.kind === 'soon' ? change.weight : change?.reason === 'BoundCrossed' ? NOTABLE_WEIGHT : 0;
    if (change && subject.hasUnsavedHistory) this.save(subject, 'paced', Math.min(weight, NOTABLE_WEIGHT));
  }

  private async saveNow(subject: Subject): Promise<void> {
    const { checkpoints, metrics, subjects } = this.parts;
    const isHandedOver = !subjects.has(subject) && !this.parts.mayWriteIn(subject.namespace);
    if (!checkpoints || !subject.hasUnsavedHistory || isHandedOver) return;
    const endStep = metrics.timeStep('MaintainCheckpoints');
    await checkpoints.save(subject, () => this.parts.mayWriteIn(subject.namespace));
    endStep();
  }
}
