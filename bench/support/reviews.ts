import { Agent, createServer, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '@snug/runtime';
import { quantile } from 'simple-statistics';
import { adminTls, Api, eventually, type TestCluster } from '../../test/support/index.ts';
import { setMode, type Member } from './fleet.ts';

const WARM_UP_REVIEWS = 3000;

export interface Latency {
  p50Ms: number;
  p99Ms: number;
}

function summarise(samplesMs: number[]): Latency {
  return { p50Ms: quantile(samplesMs, 0.5), p99Ms: quantile(samplesMs, 0.99) };
}

/** Sends one pod's review straight to a webhook. An answer without a patch of its requests is a failure. */
export class Reviewer {
  private constructor(
    private readonly port: number,
    private readonly body: string,
  ) {}

  static async of(cluster: TestCluster, member: Member, port: number): Promise<Reviewer> {
    await setMode(cluster, member, 'Initial');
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
    await Reviewer.warmUpSender(cluster, body);
    const reviewer = new Reviewer(port, body);
    await eventually(() => reviewer.review(connections(1)));
    return reviewer;
  }

  /** On a dummy, or the first webhook to be measured would be charged for compiling this code. */
  private static async warmUpSender({ kwok }: TestCluster, body: string): Promise<void> {
    const answer = JSON.stringify({ response: { patch: btoa('/requests') } });
    const { cert, key } = adminTls(kwok.pkiFolder);
    const dummy = createServer({ cert, key }, (incoming, outgoing) =>
      incoming.resume().once('end', () => outgoing.end(answer)),
    );
    const sender = new Reviewer(await listen(dummy, { host: '127.0.0.1', port: 0 }, 'another run'), body);
    await sender.inSeries(WARM_UP_REVIEWS);
    await sender.atRate(1000, 1000);
    dummy.close();
  }

  /** One after another on one connection, from a cold start. */
  async inSeries(count: number): Promise<Latency> {
    const agent = connections(1);
    const samplesMs: number[] = [];
    while (samplesMs.length < count) samplesMs.push(await this.review(agent));
    agent.destroy();
    return summarise(samplesMs);
  }

  /** At a fixed rate, whatever the answers do, so that a stall counts for every review behind it. */
  async atRate(perSecond: number, durationMs: number): Promise<Latency> {
    const agent = connections(16);
    await Promise.all(Array.from({ length: 16 }, () => this.review(agent)));
    const answers: Promise<number>[] = [];
    const startedMs = performance.now();
    for (let elapsedMs = 0; elapsedMs < durationMs; elapsedMs = performance.now() - startedMs) {
      while (answers.length < (elapsedMs * perSecond) / 1000) answers.push(this.review(agent));
      await sleep(1);
    }
    return summarise(await Promise.all(answers).finally(() => agent.destroy()));
  }

  private async review(agent: Agent): Promise<number> {
    const startedMs = performance.now();
    const options = {
      host: '127.0.0.1',
      port: this.port,
      method: 'POST',
      agent,
      headers: { 'content-type': 'application/json' },
    };
    const answer = await new Promise<string>((resolve, reject) => {
      request(options, (response) => resolve(text(response)))
        .on('error', reject)
        .end(this.body);
    });
    const tookMs = performance.now() - startedMs;
    const patch = Buffer.from(JSON.parse(answer).response.patch ?? '', 'base64');
    if (!patch.includes('/requests')) throw new Error(`The webhook did not size the pod: ${answer}`);
    return tookMs;
  }
}

function connections(maxSockets: number): Agent {
  return new Agent({ keepAlive: true, maxSockets, rejectUnauthorized: false });
}
