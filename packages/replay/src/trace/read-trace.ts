import { basename, dirname, resolve } from 'node:path';
import { Readable } from 'node:stream';
import Papa from 'papaparse';
import { findHeader, MOST_TITLE_LINES, type Header } from './header.ts';
import { SampleTable } from './table.ts';
import { readText, startingWith, type ReadOptions } from './text.ts';
import { errorAt, TraceError, type Trace } from './trace.ts';

const LONGEST_ROW = 256 * 1024;
const SYSTEM_CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'no permission to read it',
  EISDIR: 'it is a folder, and a file is needed',
  Z_BUF_ERROR: 'the gzip data is cut short',
  Z_DATA_ERROR: 'the gzip data is damaged',
};

/** Streams one CSV file, plain or gzipped. Any fault is a `TraceError` that starts with the path. */
export async function readTrace(path: string, options: ReadOptions = {}): Promise<Trace> {
  const pieces = readText(path, options);
  try {
    const lines = (await readHead(pieces)).split('\n');
    const header = findHeader(lines.map((line) => line.slice(0, LONGEST_ROW)));
    const table = await readRows(startingWith(lines.slice(header.line).join('\n'), pieces), header);
    return { name: basename(path), source: basename(dirname(resolve(path))), ...table.finish() };
  } catch (error) {
    throw inFile(path, error);
  } finally {
    await pieces.return(undefined);
  }
}

export function inFile(path: string, error: unknown): TraceError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new TraceError(`${path}: ${SYSTEM_CAUSES[code] ?? message}`);
}

async function readHead(pieces: AsyncGenerator<string>): Promise<string> {
  let head = '';
  while (head.length < LONGEST_ROW && head.split('\n').length <= MOST_TITLE_LINES) {
    const piece = await pieces.next();
    if (piece.done) break;
    head += piece.value;
  }
  return head;
}

function readRows(pieces: AsyncGenerator<string>, header: Header): Promise<SampleTable> {
  const table = new SampleTable(header);
  const stream = Readable.from(pieces);
  let line = header.line + 1;
  let pendingLength = 0;
  const take = ({ data: rows, errors }: Papa.ParseResult<string[]>): void => {
    if (rows.length > 0) pendingLength = 0;
    if (pendingLength > LONGEST_ROW) throw errorAt(line, 'the row does not end: is a closing quote missing?');
    for (const [index, cells] of rows.entries()) {
      const lineEnds = cells.reduce(
        (sum, cell) => sum + (cell.includes('\n') ? cell.split('\n').length - 1 : 0),
        0,
      );
      // A stray quote would swallow the rows after it in silence.
      if (lineEnds > 0 && errors.some(({ row }) => row === index))
        throw errorAt(line, 'a closing quote is missing');
      table.addRow(cells, line);
      line += 1 + lineEnds;
    }
  };
  return new Promise<SampleTable>((done, fail) => {
    stream.on('error', fail).on('data', (text: string) => (pendingLength += text.length));
    Papa.parse<string[]>(stream, {
      delimiter: header.separator,
      newline: '\n',
      chunk: take,
      complete: () => done(table),
      error: fail,
    });
  }).finally(() => stream.destroy());
}
