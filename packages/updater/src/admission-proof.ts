import { keyOf, type StringMap, type Vpa } from '@snug/core/api';
import { backoffMs, describeError, pause } from '@snug/runtime';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 1500;
const MOST_RETRIED_AT_ONCE = 4;

export interface Subject {
  vpa: Vpa;
  podLabels?: StringMap;
}

/** Says why such a pod, created now, would not be sized; or nothing when it would be. */
export type AdmissionCheck = (subject: Subject) => Promise<string | undefined>;

export interface AdmissionProofOptions {
  check: AdmissionCheck;
  /** The VPA and pod that are due now, if any. Those that failed may have been changed or replaced since. */
  subjectOf: (key: string) => Subject | undefined;
  /** A failure is retried only while its VPA waits for admission. */
  isAwaited: (key: string) => boolean;
  onRecovered: () => void;
  signal: AbortSignal;
}

/** Checks admission before an eviction. In an outage, a few checks at a time stand for all the VPAs that wait. */
export class AdmissionProof {
  private readonly failures = new Map<string, { problem: string; attempts: number }>();
  private isRetrying = false;

  constructor(private readonly options: AdmissionProofOptions) {}

  problemOf(key: string): string | undefined {
    return this.failures.get(key)?.problem;
  }

  async prove(subject: Subject): Promise<boolean> {
    const key = keyOf(subject.vpa);
    const problem = await this.options.check(subject).catch((error: unknown) => `${describeError(error)}.`);
    if (problem === undefined) return true;
    this.failures.set(key, { problem, attempts: (this.failures.get(key)?.attempts ?? 0) + 1 });
    if (!this.isRetrying) void this.retry();
    return false;
  }

  private async proveAgain(key: string): Promise<boolean> {
    const subject = this.options.subjectOf(key);
    if (subject) return this.prove(subject);
    this.failures.delete(key);
    return false;
  }

  private async retry(): Promise<void> {
    const { isAwaited, onRecovered, signal } = this.options;
    this.isRetrying = true;
    while (this.failures.size > 0 && !signal.aborted) {
      const freshest = [...this.failures]
        .sort(([, a], [, b]) => a.attempts - b.attempts)
        .slice(0, MOST_RETRIED_AT_ONCE);
      await pause(backoffMs(freshest[0]?.[1].attempts ?? 1, FIRST_RETRY_MS, LONGEST_RETRY_MS), signal);
      const passes = await Promise.all(freshest.map(([key]) => this.proveAgain(key)));
      for (const [key, { attempts }] of this.failures)
        if (attempts > 2 && !isAwaited(key)) this.failures.delete(key);
      if (!passes.includes(true)) continue;
      // Each eviction will still need a proof of its own.
      this.failures.clear();
      onRecovered();
    }
    this.isRetrying = false;
  }
}
