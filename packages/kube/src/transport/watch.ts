import type { IncomingMessage } from 'node:http';
import type { KubeObject } from '@snug/core/api';
import { ApiError, type Status } from './api-error.ts';

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

/** Passes on each event until the server ends the stream. An ERROR event, such as 410 Gone, is thrown. */
export async function readWatch<T extends KubeObject>(
  stream: IncomingMessage,
  onEvent: (event: WatchEvent<T>) => void,
  parse: (json: string) => unknown = JSON.parse,
): Promise<void> {
  let partial = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    const lines = (partial + (chunk as string)).split('\n');
    partial = lines.pop() ?? '';
    for (const line of lines) {
      const event = parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
      if (event.type === 'ERROR') throw new ApiError('Watch', event.object.code ?? 500, event.object);
      onEvent(event);
    }
  }
}
