import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import type { KubeObject } from '@snug/core/api';
import { pause, within } from '@snug/runtime';
import { ApiError, type Status } from './api-error.ts';
import { WatchPace } from './watch-pace.ts';

// The server ends the stream right after an ERROR event. A proxy might not.
const END_AFTER_ERROR_MS = 1000;

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

/** Passes on each event until the server ends the stream. An ERROR event, such as 410 Gone, is thrown. */
export async function readWatch<T extends KubeObject>(
  stream: IncomingMessage,
  onEvent: (event: WatchEvent<T>) => void,
  parse: (json: string) => unknown = JSON.parse,
  gatherMs = 0,
): Promise<void> {
  const pace = new WatchPace(gatherMs);
  let partial = '';
  try {
    for await (const chunk of stream.setEncoding('utf8').iterator({ destroyOnReturn: false })) {
      const lines = (partial + (chunk as string)).split('\n');
      partial = lines.pop() ?? '';
      for (const line of lines) {
        const event = parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
        if (event.type === 'ERROR') throw new ApiError('Watch', event.object.code ?? 500, event.object);
        onEvent(event);
      }
      const isBehind = (chunk as string).length >= stream.readableHighWaterMark;
      const restMs = pace.restAfter(lines.length, isBehind, performance.now());
      if (restMs > 0) await pause(restMs);
    }
  } catch (error) {
    // Reading to the end keeps the connection. Watches expire together, and so many handshakes would hold up reviews.
    if (error instanceof ApiError)
      await within(END_AFTER_ERROR_MS, Promise.allSettled([finished(stream.resume())]));
    stream.destroy();
    throw error;
  }
}
