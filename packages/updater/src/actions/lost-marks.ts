import { namespaceOf, type Pod, type Vpa } from '@snug/core/api';
import { sizePod } from '@snug/core/sizing';
import { MINUTE_MS, SECOND_MS } from '@snug/core/units';
import { mayLackMark, uidOf, unmarkedResizeOf } from '@snug/core/updates';
import type { Obstacle, UpdateSnapshot, Verdict } from '@snug/core/updates';
import { API, type KubeClient } from '@snug/kube';
import type { UpdateSources } from '@snug/kube/snapshot';
import { backoffMs, describeError, type Logger } from '@snug/runtime';
import { markLate } from './calls.ts';
import { isLastingRefusal } from './setbacks.ts';

const LONGEST_WAIT_MS = 5 * MINUTE_MS;

export interface LostMarksParts {
  kube: KubeClient;
  log: Logger;
  sources: UpdateSources;
  wake: (key: string) => void;
}

interface Check {
  generation: number | undefined;
  isOver?: boolean;
  failures: number;
  /** Absent while the check waits or runs. */
  retryAtMs?: number;
}

/** Finds the resizes that took effect without their mark, and marks them. */
export class LostMarks {
  /** By pod UID. */
  private readonly checks = new Map<string, Check>();
  /** One at a time, since after a start there may be many. */
  private queue = Promise.resolve();

  constructor(private readonly parts: LostMarksParts) {
    parts.sources.targets.pods.onChange((after, before) => {
      if (before && before.metadata.uid !== after?.metadata.uid) this.checks.delete(uidOf(before));
    });
  }

  /** Only until the first attempt ends: a pod that cannot be marked may still need its cure. */
  obstacleTo(pod: Pod, nowMs: number): Obstacle | undefined {
    if (!this.isInDoubt(pod, nowMs) || this.checkOf(pod)?.failures) return undefined;
    const message = `Checking whether the latest resize of pod ${pod.metadata.name} was Snug's.`;
    return { reason: 'Updating', message };
  }

  /** Starts the checks that are due, and returns the time of the next. */
  follow(key: string, { vpa, memory }: UpdateSnapshot, verdicts: readonly Verdict[], nowMs: number): number {
    let nextMs = Infinity;
    for (const { pod, sizing } of verdicts) {
      if (!sizing || !this.isInDoubt(pod, nowMs)) continue;
      // Its mark may still be on the way.
      if (memory?.inFlight.some(({ podUid }) => podUid === uidOf(pod))) continue;
      const last = this.checkOf(pod);
      const dueMs = last ? (last.retryAtMs ?? Infinity) : nowMs;
      if (dueMs > nowMs) nextMs = Math.min(nextMs, dueMs);
      else this.start(key, vpa, pod, last?.failures);
    }
    return nextMs;
  }

  private isInDoubt(pod: Pod, nowMs: number): boolean {
    return mayLackMark(pod, nowMs) && !this.checkOf(pod)?.isOver;
  }

  private checkOf(pod: Pod): Check | undefined {
    const check = this.checks.get(uidOf(pod));
    return check?.generation === pod.metadata.generation ? check : undefined;
  }

  private start(key: string, vpa: Vpa, pod: Pod, failures = 0): void {
    const check: Check = { generation: pod.metadata.generation, failures };
    this.checks.set(uidOf(pod), check);
    this.queue = this.queue.then(() => this.run(check, vpa, pod)).then(() => this.parts.wake(key));
  }

  private async run(check: Check, vpa: Vpa, pod: Pod): Promise<void> {
    try {
      await this.restore(vpa, pod);
      check.isOver = true;
    } catch (error) {
      const { name, namespace } = pod.metadata;
      this.parts.log.warn(
        { namespace, pod: name, problem: describeError(error) },
        "Could not check a resize's mark",
      );
      check.isOver = isLastingRefusal(error);
      check.retryAtMs = Date.now() + backoffMs(++check.failures, SECOND_MS, LONGEST_WAIT_MS);
    }
  }

  private async restore(vpa: Vpa, cached: Pod): Promise<void> {
    const { kube, log, sources } = this.parts;
    const { name, namespace, uid } = cached.metadata;
    // The cache drops `managedFields`, and the role may list pods, but not get one.
    const query = { fieldSelector: `metadata.name=${name}` };
    const [pod] = await kube.list<Pod>(API.pods, namespaceOf(cached), { query });
    if (!pod || pod.metadata.uid !== uid) return;
    sources.targets.pods.absorb(pod);
    const nowMs = Date.now();
    const unmarked = unmarkedResizeOf(pod, nowMs);
    if (!unmarked) return;
    const sizing = sizePod(pod, vpa, sources.sizing.contextFor(pod), { kind: 'resize', nowMs });
    sources.targets.pods.absorb(await markLate(kube, vpa, pod, sizing, unmarked));
    log.info({ namespace, pod: name }, 'Marked a resize whose mark was lost');
  }
}
