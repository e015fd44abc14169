import type { Node } from '@snug/core/api';
import { DAY_MS, readableDuration } from '@snug/core/units';

interface Failure {
  uid: string | undefined;
  why: string;
  untilMs: number;
  /** The node's drains that evicted a pod and then failed. */
  wastedDrains: number;
}

/** The removals that failed. A drain can fail the same way each time, and cost pods each time, so its wait doubles. */
export class Failures {
  private readonly byName = new Map<string, Failure>();

  constructor(private readonly recheckMs: number) {}

  note({ metadata: { name, uid } }: Node, why: string, nowMs: number, hasCostPods = false): void {
    const last = this.byName.get(name);
    const wastedDrains = (last && last.uid === uid ? last.wastedDrains : 0) + Number(hasCostPods);
    const doubledMs = Math.min(this.recheckMs * 2 ** Math.min(wastedDrains - 1, 30), DAY_MS);
    const isLonger = hasCostPods && doubledMs > this.recheckMs;
    const delay = ` (${wastedDrains} drains have evicted pods in vain, so the next waits ${readableDuration(doubledMs)})`;
    const untilMs = nowMs + (isLonger ? doubledMs : this.recheckMs);
    this.byName.set(name, { uid, why: isLonger ? why + delay : why, untilMs, wastedDrains });
  }

  whyOf(nodeName: string): string | undefined {
    return this.byName.get(nodeName)?.why;
  }

  /** Why each node that may not be tried yet failed. One that `isInDoubt` stays, since the provider's words are still needed. */
  recent(
    nodeOf: (name: string) => Node | undefined,
    isInDoubt: (node: Node) => boolean,
    nowMs: number,
  ): Map<string, string> {
    const recent = new Map<string, string>();
    for (const [name, { uid, why, untilMs }] of this.byName) {
      const node = nodeOf(name);
      const hasWaited = nowMs > untilMs;
      if (!node || node.metadata.uid !== uid) this.byName.delete(name);
      else if (!hasWaited || isInDoubt(node)) recent.set(name, why);
      else if (nowMs > untilMs + DAY_MS) this.byName.delete(name);
    }
    return recent;
  }
}
