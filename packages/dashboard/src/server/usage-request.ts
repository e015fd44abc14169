import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseJson } from '@snug/core/api';
import { RESOURCES, type Amounts } from '@snug/core/units';
import { Refusal } from './guard.ts';

const LARGEST_BODY_BYTES = 1024;

export async function readUsageRequest(request: IncomingMessage): Promise<Amounts> {
  const { 'content-type': type = '', 'content-length': length } = request.headers;
  // No form can send this type, and a script of another origin cannot without a preflight, which fails.
  if (!/^application\/json\s*(;|$)/i.test(type)) throw new Refusal(415, 'Send application/json.');
  if (length === undefined) throw new Refusal(411, 'Send a Content-Length.');
  if (Number(length) > LARGEST_BODY_BYTES)
    throw new Refusal(413, `Send at most ${LARGEST_BODY_BYTES} bytes.`);

  const entries = Object.entries(parseJson(await text(request)) ?? {});
  const isAmount = ([name, amount]: [string, unknown]): boolean =>
    RESOURCES.some((resource) => resource === name) && Number.isSafeInteger(amount) && Number(amount) >= 0;
  if (entries.length === 0 || !entries.every(isAmount)) {
    throw new Refusal(400, 'Send "cpu" in whole millicores, "memory" in whole bytes, or both.');
  }
  return Object.fromEntries(entries);
}
