import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder that holds `deploy/` and `dist/`, from the source and from the bundle alike. */
export function packageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'deploy')) || !existsSync(join(folder, 'package.json'))) {
    if (dirname(folder) === folder) throw new Error("Snug's deploy folder is missing: install Snug again");
    folder = dirname(folder);
  }
  return folder;
}

export function packageVersion(): string {
  const manifest = readFileSync(join(packageRoot(), 'package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}
