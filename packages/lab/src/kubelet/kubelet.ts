import { isFinished, isKwokNode, isTerminating, keyOf, podCondition } from '@snug/core/api';
import type { Node, Pod } from '@snug/core/api';
import { API, Cache, hasStatusCode, slimNode, slimPod } from '@snug/kube';
import type { Index, WatchContext } from '@snug/kube';
import { inResizeOrder } from './allocation.ts';
import { nextStatus } from './next-status.ts';

const RETRY_MS = 1000;

/** Plays the part of a kubelet that kwok leaves out, on kwok nodes only. */
export class Kubelet {
  private readonly nodes: Cache<Node>;
  private readonly pods: Cache<Pod>;
  private readonly podsOn: Index<Pod>;
  private readonly deferredOn: Index<Pod>;
  /** The pods that need a look, for each node that is being worked on. */
  private readonly due = new Map<string, Set<string>>();
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(
    private readonly context: WatchContext,
    private readonly backoffMs: number,
  ) {
    this.nodes = new Cache<Node>(context, {
      resource: API.nodes,
      slim: (node) => (isKwokNode(node) ? slimNode(node) : undefined),
    });
    this.pods = new Cache<Pod>(context, {
      resource: API.pods,
      // The status stays whole, because its lists are written back whole.
      slim: (pod) =>
        pod.spec.nodeName && !isFinished(pod) ? { ...slimPod(pod), status: pod.status } : undefined,
    });
    this.podsOn = this.pods.index((pod) => pod.spec.nodeName);
    this.deferredOn = this.pods.index((pod) =>
      podCondition(pod, 'PodResizePending')?.reason === 'Deferred' ? pod.spec.nodeName : undefined,
    );
  }

  /** Resolves once it is at work. Room is never judged from a part of the pods. */
  async start(): Promise<void> {
    await Promise.all([this.nodes.synced(), this.pods.synced()]);
    this.pods.onChange((after, before) => {
      // Any change on a node may have made room.
      for (const pod of this.deferredOn((after ?? before)?.spec.nodeName ?? '')) this.wake(pod);
      if (after) this.wake(after);
    });
    this.nodes.onChange((node) => this.podsOn(node?.metadata.name ?? '').forEach((pod) => this.wake(pod)));
    for (const pod of this.pods.values()) this.wake(pod);
  }

  private wake(pod: Pod): void {
    const nodeName = pod.spec.nodeName ?? '';
    const due = this.due.get(nodeName);
    if (due) return void due.add(keyOf(pod));
    this.due.set(nodeName, new Set([keyOf(pod)]));
    setImmediate(() => void this.work(nodeName));
  }

  /** One pod at a time on a node, so that two resizes never count on the same room. */
  private async work(nodeName: string): Promise<void> {
    const { log, signal } = this.context;
    const due = this.due.get(nodeName) ?? new Set();
    while (due.size > 0 && !signal.aborted) {
      const pods = inResizeOrder([...due].flatMap((key) => this.pods.get(key) ?? []));
      due.clear();
      for (const key of pods.map(keyOf)) {
        try {
          await this.step(key, nodeName);
        } catch (err) {
          // The pod has changed or gone, and the watch will say so.
          if (hasStatusCode(err, 404, 409) || signal.aborted) continue;
          log.warn({ err, pod: key }, "Could not report a pod's status; trying again");
          this.wakeAt(key, Date.now() + RETRY_MS);
        }
      }
    }
    this.due.delete(nodeName);
  }

  private async step(key: string, nodeName: string): Promise<void> {
    const { kube, log, signal } = this.context;
    const [pod, node] = [this.pods.get(key), this.nodes.get(nodeName)];
    if (!node || pod?.spec.nodeName !== nodeName || pod.status?.phase !== 'Running' || isTerminating(pod))
      return;

    const neighbours = (): Pod[] => this.podsOn(nodeName).filter((other) => other !== pod);
    const room = { allocatable: node.status?.allocatable, neighbours };
    const { status, notes, wakeAtMs } = nextStatus(pod, room, Date.now(), this.backoffMs);
    if (wakeAtMs !== undefined) this.wakeAt(key, wakeAtMs);
    if (!status) return;
    const patch = { metadata: { resourceVersion: pod.metadata.resourceVersion }, status };
    this.pods.absorb(await kube.patch<Pod>(API.pods, pod.metadata, patch, { subresource: 'status', signal }));
    for (const { text, ...fields } of notes) log.info({ pod: key, ...fields }, text);
  }

  private wakeAt(key: string, atMs: number): void {
    clearTimeout(this.timers.get(key));
    const wake = (): void => {
      this.timers.delete(key);
      const pod = this.pods.get(key);
      if (pod) this.wake(pod);
    };
    this.timers.set(key, setTimeout(wake, atMs - Date.now()).unref());
  }
}
