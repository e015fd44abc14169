// Sends reviews and times them. `Reviewer` runs it as a process, so that the benchmark's own heap delays no review.
import { setTimeout as sleep } from 'node:timers/promises';
import { putMainThreadFirst } from '@snug/runtime';
import { Pool } from 'undici';

const CONNECTIONS_AT_RATE = 16;

/** Without `perSecond`, one after another on one connection. */
export interface Order {
  port: number;
  body: string;
  count: number;
  perSecond?: number;
}

/** `sentAtMs` is Unix time. */
export interface Sample {
  sentAtMs: number;
  tookMs: number;
}

export type Report = { samples: Sample[] } | { error: string };

/** Without streams, since the sender shares the cores with the webhook that it times. */
function post(pool: Pool, body: Buffer): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    pool.dispatch(
      { method: 'POST', path: '/', headers: { 'content-type': 'application/json' }, body },
      {
        onRequestStart: () => {},
        onResponseData: (_, chunk) => void chunks.push(chunk),
        onResponseEnd: () => resolve(Buffer.concat(chunks).toString()),
        onResponseError: (_, error) => reject(error),
      },
    );
  });
}

async function timeReview(pool: Pool, body: Buffer): Promise<Sample> {
  const [sentAtMs, startedMs] = [Date.now(), performance.now()];
  const answer = await post(pool, body);
  const tookMs = performance.now() - startedMs;
  const patch = Buffer.from(JSON.parse(answer).response.patch ?? '', 'base64');
  if (!patch.includes('/requests')) throw new Error(`The webhook did not size the pod: ${answer}`);
  return { sentAtMs, tookMs };
}

async function inSeries(review: () => Promise<Sample>, count: number): Promise<Sample[]> {
  const samples: Sample[] = [];
  while (samples.length < count) samples.push(await review());
  return samples;
}

/** Whatever the answers do, so that a stall counts for every review behind it. */
async function atRate(review: () => Promise<Sample>, count: number, perSecond: number): Promise<Sample[]> {
  await Promise.all(Array.from({ length: CONNECTIONS_AT_RATE }, review));
  const answers: Promise<Sample>[] = [];
  for (const startedMs = performance.now(); answers.length < count; await sleep(1)) {
    const due = Math.min(count, ((performance.now() - startedMs) * perSecond) / 1000);
    while (answers.length < due) answers.push(review());
  }
  return Promise.all(answers);
}

async function carryOut({ port, body, count, perSecond }: Order): Promise<Report> {
  const connections = perSecond ? CONNECTIONS_AT_RATE : 1;
  const pool = new Pool(`https://127.0.0.1:${port}`, { connections, connect: { rejectUnauthorized: false } });
  const bytes = Buffer.from(body);
  const review = (): Promise<Sample> => timeReview(pool, bytes);
  try {
    return { samples: await (perSecond ? atRate(review, count, perSecond) : inSeries(review, count)) };
  } catch (error) {
    return { error: String(error) };
  } finally {
    await pool.destroy();
  }
}

putMainThreadFirst();
process.on('disconnect', () => process.exit());
process.on('message', (order: Order) => void carryOut(order).then((report) => process.send?.(report)));
