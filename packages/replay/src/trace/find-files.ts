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

type OnUnreadable = (error: TraceError) => void;

function giveUp(error: TraceError): never {
  throw error;
}

/** The named files, and the CSV files at any depth of the named folders, each once. */
export async function findTraceFiles(
  paths: readonly string[],
  onUnreadable: OnUnreadable = giveUp,
): Promise<TraceFile[]> {
  const files = new Map<string, TraceFile>();
  for (const given of paths) {
    let count = 0;
    for await (const file of filesAt(given)) {
      count++;
      if (file instanceof TraceError) {
        onUnreadable(file);
        continue;
      }
      files.set(resolve(file.path), file);
      if (files.size > MOST_FILES)
        throw new TraceError(`${given}: more than the limit of ${MOST_FILES} files`);
    }
    if (count === 0) onUnreadable(new TraceError(`${given}: the folder holds no .csv, .tsv or .csv.gz file`));
  }
  return [...files.values()];
}

async function* filesAt(path: string): AsyncGenerator<TraceFile | TraceError> {
  const fail = (error: unknown): TraceError => inFile(path, error);
  const info = await stat(path).catch(fail);
  if (info instanceof TraceError) return yield info;
  if (!info.isDirectory()) return yield { path, sizeBytes: info.size };
  const entries = await readdir(path, { withFileTypes: true }).catch(fail);
  if (entries instanceof TraceError) return yield entries;
  for (const entry of entries.toSorted((one, other) => one.name.localeCompare(other.name, 'en'))) {
    // Hidden files include the `._name.csv` that macOS leaves beside each file.
    if (entry.name.startsWith('.')) continue;
    if (entry.isDirectory() || TRACE_NAME.test(entry.name)) yield* filesAt(join(path, entry.name));
  }
}
