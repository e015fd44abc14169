import { keyOf, type Pod } from '@snug/core/api';
import { writeRecord } from '@snug/core/node-groups';
import { MINUTE_MS } from '@snug/core/units';
import { API } from '../transport/resources.ts';
import { LINK_MAPS, type LinkContext } from './link-maps.ts';

const ORDER_LIFE_MS = 5 * MINUTE_MS;
const RENEW_AFTER_MS = MINUTE_MS;
/** Keeps the ConfigMap far below its size limit. Later pods get their turn as these move. */
const MOST_OPEN_ORDERS = 500;

interface Placed {
  /** Absent after a write that failed, so that the order may or may not stand. */
  sizes?: string;
  atMs: number;
}

/** The updater's side of ordering a node. An order ends with its pod, or five minutes after its last repeat. */
export class NodeOrders {
  private readonly placed = new Map<string, Placed>();
  private lastWrite: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: LinkContext) {}

  /** Cheap to repeat. True when the order is new or changed, and `snug nodes` should be woken. */
  async place(pod: Pod, replacement: Pod): Promise<boolean> {
    const { uid = '' } = pod.metadata;
    const { containers, initContainers = [] } = replacement.spec;
    const resources = Object.fromEntries(
      [...containers, ...initContainers].map(({ name, resources }) => [
        name,
        { requests: resources?.requests },
      ]),
    );
    const sizes = JSON.stringify(resources);
    const nowMs = Date.now();
    const last = this.placed.get(uid);
    if (last?.sizes === sizes && nowMs - last.atMs < RENEW_AFTER_MS) return false;
    for (const [other, { atMs }] of this.placed) if (nowMs - atMs > ORDER_LIFE_MS) this.placed.delete(other);
    if (!last && this.placed.size >= MOST_OPEN_ORDERS) return false;

    const order: Placed = { sizes, atMs: nowMs };
    this.placed.set(uid, order);
    try {
      await this.write(uid, writeRecord({ untilMs: nowMs + ORDER_LIFE_MS, podKey: keyOf(pod), resources }));
    } catch (error) {
      order.sizes = undefined;
      throw error;
    }
    return last?.sizes !== sizes;
  }

  /** For a pod that no longer needs replacing. Does nothing if it has no order. */
  async withdraw({ metadata: { uid = '' } }: Pod): Promise<void> {
    const last = this.placed.get(uid);
    if (!last) return;
    this.placed.delete(uid);
    try {
      await this.write(uid, null);
    } catch (error) {
      if (!this.placed.has(uid)) this.placed.set(uid, { atMs: last.atMs });
      throw error;
    }
  }

  /** One at a time, so that a withdrawal cannot overtake its order. */
  private async write(uid: string, record: string | null): Promise<void> {
    const { kube, ownNamespace: namespace } = this.context;
    const send = (): Promise<unknown> =>
      kube.patch(API.configMaps, { namespace, name: LINK_MAPS.orders }, { data: { [uid]: record } });
    await (this.lastWrite = this.lastWrite.then(send, send));
  }
}
