import { dirname, resolve, sep } from 'node:path';

/** The source of each file: its folder's name, with as many parents as tell it from the other folders. */
export function sourceNames(paths: readonly string[]): string[] {
  const folders = paths.map((path) => dirname(resolve(path)));
  const names = new Map<string, string>();
  let unnamed = [...new Set(folders)];
  for (let depth = 1; unnamed.length > 0; depth++) {
    const uses = new Map<string, number>();
    for (const folder of unnamed) {
      const name = folder.split(sep).slice(-depth).join('/');
      names.set(folder, name);
      uses.set(name, (uses.get(name) ?? 0) + 1);
    }
    unnamed = unnamed.filter((folder) => uses.get(names.get(folder) ?? '') !== 1);
  }
  return folders.map((folder) => names.get(folder) ?? '');
}
