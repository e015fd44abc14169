import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '@snug/runtime';
import { quantile } from 'simple-statistics';
import { adminTls, Api, eventually, type TestCluster } from '../../test/support/index.ts';
import { setMode, type Member } from './fleet.ts';
import type { Order, Report, Sample } from './review-sender.ts';

const WARM_UP_REVIEWS = 3000;

export interface Latency {
  p50Ms: number;
  p99Ms: number;
}

export function latencyOf(samples: Sample[]): Latency {
  const times = samples.map(({ tookMs }) => tookMs);
  return { p50Ms: quantile(times, 0.5), p99Ms: quantile(times, 0.99) };
}

/** Sends one pod's review straight to a webhook. An answer without a patch of its requests is a failure. */
export class Reviewer {
  private readonly sender = fork(join(import.meta.dirname, 'review-sender.ts'));

  private constructor(
    private readonly port: number,
    private readonly body: string,
  ) {}

  static async of(cluster: TestCluster, member: Member, port: number, mode = 'Initial'): Promise<Reviewer> {
    await setMode(cluster, member, mode);
    const [{ metadata, spec }] = await new Api(cluster.api.connection, member.namespace).list(
      'Pod',
      `app=${member.name}`,
    );
    const { generateName, namespace, labels, annotations, ownerReferences, managedFields } = metadata;
    const object = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { generateName, namespace, labels, annotations, ownerReferences, managedFields },
      spec: { ...spec, nodeName: undefined },
    };
    const [kind, resource] = [
      { group: '', version: 'v1', kind: 'Pod' },
      { group: '', version: 'v1', resource: 'pods' },
    ];
    const review = {
      uid: crypto.randomUUID(),
      kind,
      requestKind: kind,
      resource,
      requestResource: resource,
      namespace,
      operation: 'CREATE',
      object,
    };
    const body = JSON.stringify({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request: review,
    });
    const reviewer = new Reviewer(port, body);
    await reviewer.warmUpSender(cluster);
    await eventually(() => reviewer.inSeries(1));
    return reviewer;
  }

  /** One after another on one connection. */
  inSeries(count: number): Promise<Latency> {
    return this.send({ count }).then(latencyOf);
  }

  /** Such a series again and again, so that the figure does not hang on what else ran in one second. */
  async inSeriesOver(durationMs: number, rounds: number, count: number): Promise<Latency> {
    const samples: Sample[] = [];
    for (let round = 0; round < rounds; round++) {
      const [taken] = await Promise.all([this.send({ count }), sleep(durationMs / rounds)]);
      samples.push(...taken);
    }
    return latencyOf(samples);
  }

  atRate(perSecond: number, durationMs: number): Promise<Latency> {
    return this.samplesAtRate(perSecond, durationMs).then(latencyOf);
  }

  samplesAtRate(perSecond: number, durationMs: number): Promise<Sample[]> {
    return this.send({ count: (perSecond * durationMs) / 1000, perSecond });
  }

  close(): void {
    this.sender.kill();
  }

  /** On a dummy, or the first webhook to be measured would be charged for compiling the sender. */
  private async warmUpSender({ kwok }: TestCluster): Promise<void> {
    const answer = JSON.stringify({ response: { patch: btoa('/requests') } });
    const { cert, key } = adminTls(kwok.pkiFolder);
    const dummy = createServer({ cert, key }, (incoming, outgoing) =>
      incoming.resume().once('end', () => outgoing.end(answer)),
    );
    const port = await listen(dummy, { host: '127.0.0.1', port: 0 }, 'another run');
    await this.send({ port, count: WARM_UP_REVIEWS, perSecond: 1000 });
    await this.send({ port, count: WARM_UP_REVIEWS });
    dummy.close();
  }

  private async send(order: Pick<Order, 'count'> & Partial<Order>): Promise<Sample[]> {
    this.sender.send({ port: this.port, body: this.body, ...order });
    const [report] = (await once(this.sender, 'message')) as [Report];
    if ('error' in report) throw new Error(report.error);
    return report.samples;
  }
}
