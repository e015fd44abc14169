import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MIB } from '@snug/core/units';
import { TraceError } from './trace.ts';

const MOST_TRACE_BYTES = 256 * MIB;

export interface ReadOptions {
  /** The limit on a file's size after decompression. */
  mostBytes?: number;
  /** Told the size of each piece read from the disk. */
  onBytes?: (count: number) => void;
}

/** Streams a file as text with `\n` line ends. Compression and encoding are told from the content. */
export async function* readText(path: string, options: ReadOptions): AsyncGenerator<string> {
  const { mostBytes = MOST_TRACE_BYTES } = options;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let totalBytes = 0;
  let endedInReturn = false;
  for await (const bytes of decompressed(readBytes(path, options))) {
    totalBytes += bytes.length;
    if (totalBytes > mostBytes) {
      throw new TraceError(`it holds more than the limit of ${mostBytes / MIB} MiB of text: split it`);
    }
    decoder ??= new TextDecoder(encodingOf(bytes));
    const text = decoder.decode(bytes, { stream: true });
    yield text.slice(endedInReturn && text.startsWith('\n') ? 1 : 0).replace(/\r\n?/g, '\n');
    endedInReturn = text.endsWith('\r');
  }
}

async function* readBytes(path: string, { onBytes }: ReadOptions): AsyncGenerator<Buffer> {
  for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
    onBytes?.(bytes.length);
    yield bytes;
  }
}

async function* decompressed(pieces: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  const first = await pieces.next();
  if (first.done) return;
  const whole = startingWith(first.value, pieces);
  const isGzip = first.value[0] === 0x1f && first.value[1] === 0x8b;
  // A failure of either stream reaches the reader through the iteration.
  yield* isGzip ? pipeline(Readable.from(whole), createGunzip({ chunkSize: 65536 }), () => {}) : whole;
}

export async function* startingWith<T>(first: T, rest: AsyncGenerator<T>): AsyncGenerator<T> {
  try {
    yield first;
    yield* rest;
  } finally {
    await rest.return(undefined);
  }
}

function encodingOf(start: Buffer): string {
  if (start.toString('latin1', 0, 4) === 'PK\x03\x04') {
    throw new TraceError('it is a workbook or a zip archive: save the table as CSV');
  }
  if ((start[0] === 0xff && start[1] === 0xfe) || start[1] === 0) return 'utf-16le';
  if ((start[0] === 0xfe && start[1] === 0xff) || start[0] === 0) return 'utf-16be';
  return 'utf-8';
}
