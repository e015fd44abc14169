import type { IncomingMessage } from 'node:http';
import { parseJson } from '@snug/core/api';
import { MIB, readableAmount, SECOND_MS } from '@snug/core/units';

const LARGEST_ANSWER_BYTES = 128 * MIB;
// As Prometheus, VictoriaMetrics, Mimir and Thanos word it.
const OVER_A_QUERY_LIMIT = /too many samples|maxSamplesPer|err-mimir-max-[\w-]+-per-query|limit \d+ violated/;
const OVER_TIME = /query timed out/;
const LONGEST_RETRY_WAIT_MS = 10 * SECOND_MS;

/** The server works, and the same query would fail again. */
export class TooLargeError extends Error {}

/** The server gave up on this query, and may well answer another. */
export class TooSlowError extends Error {}

export interface Answer {
  status?: string;
  error?: string;
  warnings?: unknown[];
  /** VictoriaMetrics says so in place of a warning. */
  isPartial?: boolean;
  data?: {
    result?: { metric?: Record<string, string>; value?: [number, string]; values?: [number, string][] }[];
  };
}

export async function readBody(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > LARGEST_ANSWER_BYTES) {
      const limit = readableAmount('memory', LARGEST_ANSWER_BYTES);
      throw new TooLargeError(
        `the answer is over ${limit}: ask for a shorter history or a coarser resolution`,
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** How long to wait before asking again, where the server is only busy. */
export function retryWaitMs({ statusCode, headers }: IncomingMessage): number | undefined {
  const asked = headers['retry-after'];
  if (statusCode !== 429 && !(statusCode === 503 && asked)) return undefined;
  const waitMs = /^\d+$/.test(asked ?? '') ? Number(asked) * SECOND_MS : SECOND_MS;
  return waitMs <= LONGEST_RETRY_WAIT_MS ? waitMs : undefined;
}

export function answerOf(text: string, { statusCode = 0, headers }: IncomingMessage): Answer {
  const code = `HTTP ${statusCode}`;
  if (statusCode === 401 || statusCode === 403)
    throw new Error(
      `${code}: ${/no org id/i.test(text) ? 'set --prometheus-tenant' : 'check the credentials'}`,
    );
  const answer = parseJson(text) as Answer | null | undefined;
  if (answer?.status === 'error') {
    const message = shortened(String(answer.error));
    if (OVER_A_QUERY_LIMIT.test(message)) throw new TooLargeError(message);
    throw OVER_TIME.test(message) ? new TooSlowError(message) : new Error(message);
  }
  if (Array.isArray(answer?.data?.result)) return answer;
  if (statusCode === 429 || statusCode >= 500)
    throw new Error(`${code}: it is busy or down, or a proxy before it is`);
  // A login page's address may carry a token after its path.
  const location = statusCode >= 300 && statusCode < 400 && headers.location?.split('?')[0]?.slice(0, 200);
  if (location)
    throw new Error(`${code}, a redirect to ${location}, which is not followed: check the address`);
  throw new Error(`${code}, and not from Prometheus's API: check the address`);
}

/** VictoriaMetrics quotes the query first, and gives the cause last. */
function shortened(error: string): string {
  return error.length > 500 ? `${error.slice(0, 200)} … ${error.slice(-300)}` : error;
}
