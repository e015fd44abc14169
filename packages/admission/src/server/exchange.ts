import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AdmissionMetrics } from '../metrics.ts';
import { formatReview, readReview, subjectOf } from '../review/protocol.ts';
import type { Reviewer } from '../review/reviewer.ts';

/** An update carries two objects, and etcd stores none above 1.5 MiB. */
export const LARGEST_BODY_BYTES = 4 * 1024 * 1024;
/** For all the bodies that are still arriving, so that many large ones cannot fill the heap. */
const MOST_BUFFERED_BYTES = 8 * LARGEST_BODY_BYTES;

type Handler = (request: IncomingMessage, response: ServerResponse) => void;

/** One HTTP exchange: reads a review within the limits, answers it and times it. */
export function createHandler(review: Reviewer, metrics: AdmissionMetrics): Handler {
  let bufferedBytes = 0;

  const refuse = (response: ServerResponse, code: number, text: string, startMs: number): void => {
    response.writeHead(code, { 'content-type': 'text/plain', connection: 'close' }).end(`${text}\n`);
    metrics.refusedRequests.inc({ code });
    metrics.latency.observe({ status: 'error', resource: 'unknown' }, (performance.now() - startMs) / 1000);
  };

  const answer = async (body: string, response: ServerResponse, startMs: number): Promise<void> => {
    const request = readReview(body);
    if (!request) return refuse(response, 400, 'The body is no AdmissionReview with a request', startMs);
    const readMs = performance.now();
    const verdict = await review(request);
    const admittedMs = performance.now();
    const text = formatReview(request.uid, verdict);
    const builtMs = performance.now();
    response.writeHead(200, {
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(text),
    });
    response.end(text);
    const endMs = performance.now();

    const resource = subjectOf(request);
    const isApplied = Boolean(verdict.patch?.length);
    const status = verdict.hasFailed ? 'error' : isApplied ? 'applied' : 'skipped';
    if (resource === 'Pod') metrics.pods.inc({ applied: String(isApplied) });
    metrics.latency.observe({ status, resource }, (endMs - startMs) / 1000);
    metrics.steps.observe({ step: 'read_request' }, (readMs - startMs) / 1000);
    metrics.steps.observe({ step: 'admit' }, (admittedMs - readMs) / 1000);
    metrics.steps.observe({ step: 'build_response' }, (builtMs - admittedMs) / 1000);
    metrics.steps.observe({ step: 'write_response' }, (endMs - builtMs) / 1000);
    metrics.steps.observe({ step: 'total' }, (endMs - startMs) / 1000);
  };

  return (request, response) => {
    const startMs = performance.now();
    const refusal = refusalByHead(request);
    if (refusal) return refuse(response, ...refusal, startMs);

    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      if (response.headersSent) return;
      bytes += chunk.length;
      bufferedBytes += chunk.length;
      if (bytes > LARGEST_BODY_BYTES) refuse(response, ...TOO_LARGE, startMs);
      else if (chunks.length > 0 && bufferedBytes > MOST_BUFFERED_BYTES)
        refuse(response, ...TOO_BUSY, startMs);
      else chunks.push(chunk);
    });
    response.once('close', () => (bufferedBytes -= bytes));
    request.once('end', () => {
      if (!response.headersSent) void answer(Buffer.concat(chunks).toString(), response, startMs);
    });
  };
}

type Refusal = [code: number, text: string];

const TOO_LARGE: Refusal = [413, `A review may have at most ${LARGEST_BODY_BYTES} bytes`];
const TOO_BUSY: Refusal = [503, 'Too many large reviews at once'];

function refusalByHead({ method, headers }: IncomingMessage): Refusal | undefined {
  if (method !== 'POST') return [405, 'POST an AdmissionReview'];
  if (!/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? '')) {
    return [415, 'The content type must be application/json'];
  }
  return Number(headers['content-length']) > LARGEST_BODY_BYTES ? TOO_LARGE : undefined;
}
