import { randomBytes } from 'node:crypto';
import { formatTime, type KubeObject } from '@snug/core/api';
import type { Logger } from '@snug/runtime';
import type { KubeClient } from '../transport/client.ts';
import { API, type ApiResource } from '../transport/resources.ts';

export const EVENT_REPEAT_MS = 10 * 60_000;
const MOST_REMEMBERED = 2000;
const MOST_UNSENT = 2000;
const LONGEST_MESSAGE = 1024;
const LONGEST_NAME_PREFIX = 200;

export interface EventText {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** Sends events in the background. The same text on one object goes out once in ten minutes. */
export class EventRecorder {
  private readonly sentAtMs = new Map<string, number>();
  private readonly unsent = new Set<Promise<unknown>>();

  constructor(
    private readonly context: { kube: KubeClient; log: Logger },
    private readonly component: string,
  ) {}

  record(
    { apiVersion, kind }: Pick<ApiResource, 'apiVersion' | 'kind'>,
    { metadata }: KubeObject,
    text: EventText,
  ): void {
    const { name, namespace, uid } = metadata;
    const identity = [uid ?? name, text.reason, text.message].join('\n');
    if (this.unsent.size >= MOST_UNSENT || !this.isNews(identity)) return;

    const now = formatTime(Date.now());
    const prefix = name.slice(0, LONGEST_NAME_PREFIX).replace(/[.-]+$/, '');
    const event = {
      metadata: { name: `${prefix}.${randomBytes(8).toString('hex')}`, namespace: namespace ?? 'default' },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      ...text,
      message: text.message.slice(0, LONGEST_MESSAGE),
      source: { component: this.component },
      reportingComponent: this.component,
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    const sending = this.context.kube
      .create(API.events, event)
      .catch((err: unknown) => {
        this.sentAtMs.delete(identity);
        this.context.log.warn({ err, reason: text.reason, namespace, name }, 'Could not record an event');
      })
      .finally(() => this.unsent.delete(sending));
    this.unsent.add(sending);
  }

  async flush(): Promise<void> {
    await Promise.all(this.unsent);
  }

  private isNews(identity: string): boolean {
    const nowMs = performance.now();
    if (nowMs - (this.sentAtMs.get(identity) ?? -Infinity) < EVENT_REPEAT_MS) return false;
    this.sentAtMs.delete(identity);
    this.sentAtMs.set(identity, nowMs);
    // A Map keeps its order of insertion, so the first key is the oldest.
    const [oldest] = this.sentAtMs.keys();
    if (this.sentAtMs.size > MOST_REMEMBERED && oldest !== undefined) this.sentAtMs.delete(oldest);
    return true;
  }
}
