import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { inFile } from './read-trace.ts';
import { TraceError } from './trace.ts';

export interface TraceFile {
  path: string;
  sizeBytes: number;
}

const MOST_FILES = 5000;
const TRACE_NAME = /\.(?:csv|tsv)(?:\.gz)?$/i;

/** The named files, and the CSV files at any depth of the named folders, each once. */
export async function findTraceFiles(paths: readonly string[]): Promise<TraceFile[]> {
  const files = new Map<string, TraceFile>();
  for (const given of paths) {
    let count = 0;
    for await (const file of filesAt(given)) {
      count++;
      files.set(resolve(file.path), file);
      if (files.size > MOST_FILES)
        throw new TraceError(`${given}: more than the limit of ${MOST_FILES} files`);
    }
    if (count === 0) throw new TraceError(`${given}: the folder holds no .csv, .tsv or .csv.gz file`);
  }
  return [...files.values()];
}

async function* filesAt(path: string): AsyncGenerator<TraceFile> {
  const fail = (error: unknown): never => {
    throw inFile(path, error);
  };
  const info = await stat(path).catch(fail);
  if (!info.isDirectory()) return yield { path, sizeBytes: info.size };
  const entries = await readdir(path, { withFileTypes: true }).catch(fail);
  for (const entry of entries.toSorted((one, other) => one.name.localeCompare(other.name, 'en'))) {
    // Hidden files include the `._name.csv` that macOS leaves beside each file.
    if (entry.name.startsWith('.')) continue;
    if (entry.isDirectory() || TRACE_NAME.test(entry.name)) yield* filesAt(join(path, entry.name));
  }
}
