import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { packageRoot } from '@snug/runtime';

/** The objects of a file under `deploy/`, which is the one place where CRDs and permissions are written. */
export function readManifests<T>(path: string): T[] {
  const text = readFileSync(join(packageRoot(), 'deploy', path), 'utf8');
  return parseAllDocuments(text).map((document) => document.toJS() as T);
}
